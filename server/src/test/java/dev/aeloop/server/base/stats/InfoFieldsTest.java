package dev.aeloop.server.base.stats;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InfoFieldsTest {
    @ParameterizedTest
    @CsvSource({"0, 0B", "1023, 1023B", "1024, 1.00K", "1572864, 1.50M", "5368709120, 5.00G"})
    void aSizeIsAlsoGivenForPeople(long bytes, String human) {
        assertThat(new InfoFields().addBytes("n", bytes))
                .hasToString("n:" + bytes + "\r\nn_human:" + human + "\r\n");
    }

    @Test
    void aValueStaysOnItsLine() {
        assertThat(new InfoFields().add("n", "a\r\nb")).hasToString("n:a  b\r\n");
    }
}
