package dev.aeloop.server.types.bitmaps;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.Server;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.math.BigInteger;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BitFieldTest {
    @Test
    void incrementsAsExactArithmeticDoes() throws IOException {
        var random = new Random(1);
        try (var server = Server.start();
                var client = RespClient.connect(server.port())) {
            for (int round = 0; round < 2000; round++) {
                boolean signed = random.nextBoolean();
                int width = Math.min(random.nextInt(1, 80), signed ? 64 : 63);
                BigInteger size = ONE.shiftLeft(width);
                BigInteger min = signed ? size.shiftRight(1).negate() : ZERO;
                BigInteger old = min.add(new BigInteger(width, random));
                long increment = random.nextLong() >> Math.max(random.nextInt(-30, 64), 0);
                BigInteger sum = old.add(BigInteger.valueOf(increment));
                BigInteger wrapped = sum.subtract(min).mod(size).add(min);
                BigInteger saturated = sum.max(min).min(min.add(size).subtract(ONE));

                String field = (signed ? "i" : "u") + width + " " + random.nextInt(16);
                String steps = " SET " + field + " " + old + " INCRBY " + field + " " + increment;
                String request =
                        "BITFIELD k" + steps + " OVERFLOW SAT" + steps + " OVERFLOW FAIL" + steps;
                var reply = client.call(request.split(" "));
                assertEquals(
                        List.of(
                                ":" + wrapped,
                                ":" + saturated,
                                sum.equals(wrapped) ? ":" + sum : "$-1"),
                        List.of(1, 3, 5).stream().map(i -> reply.item(i).toString()).toList(),
                        request);
            }
        }
    }

    @Test
    void theLeastIntegerSaturatesAtTheLeastValue() throws IOException {
        try (var server = Server.start();
                var client = RespClient.connect(server.port())) {
            String request = "BITFIELD k OVERFLOW SAT SET i8 0 " + Long.MIN_VALUE + " GET i8 0";
            assertEquals("[:0 :-128]", client.call(request.split(" ")).toString());
        }
    }

    @Test
    void anOffsetWhoseProductOverflowsIsRefused() throws IOException {
        try (var server = Server.start();
                var client = RespClient.connect(server.port())) {
            assertEquals(
                    "ERR bit offset is not an integer or out of range",
                    client.call("BITFIELD", "k", "SET", "i64", "#" + (1L << 58), "1").text());
        }
    }
}
