package dev.aeloop.server.durability.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A replica that reads nothing holds up no writer, and loses its sync before memory runs short. */
class SlowSyncTest {
    /** Far more than the sink and the sockets hold. */
    private static final int BALLAST_KEYS = 1600;

    private SavingServer server;

    @BeforeEach
    void start(@TempDir Path dir) throws IOException {
        server = new SavingServer(dir);
        server.addBallast(BALLAST_KEYS);
        server.run(
                "CONFIG SET repl-diskless-sync-delay 0 client-output-buffer-limit \"replica 0 0 0\"");
        RespClient replica = server.connect();
        replica.ok("REPLCONF", "capa", "eof");
        replica.send("PSYNC", "?", "-1");
        Await.untilEquals(true, () -> server.takenKeys() > 0);
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void itGoesOnWhileThereIsRoom() {
        changeBallast();
        assertThat(server.keptBytes()).isGreaterThan(24 << 20);
        assertThat(server.info("connected_slaves")).isEqualTo("1");
    }

    @Test
    void itEndsWellAboveMaxmemory() {
        long usedBytes = Long.parseLong(server.info("used_memory"));
        server.run("CONFIG SET maxmemory " + (usedBytes + (4 << 20)));
        changeBallast();
        assertSyncFailed();
    }

    @Test
    void itEndsAtTheCeiling() {
        server.leaveRoom(16 << 20);
        changeBallast();
        assertSyncFailed();
    }

    private void changeBallast() {
        for (String command : SavingServer.numbered("SETRANGE ballast%d 0 y", BALLAST_KEYS)) {
            server.run(command);
        }
    }

    private void assertSyncFailed() {
        Await.untilEquals("0", () -> server.info("connected_slaves"));
        assertThat(server.local.log).anyMatch(line -> line.contains("too far behind the writes"));
        Await.untilEquals(0L, server::keptBytes);
    }
}
