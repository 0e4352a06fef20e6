package dev.aeloop.server.base.config;

import static dev.aeloop.server.base.config.Settings.BIND;
import static dev.aeloop.server.base.config.Settings.HZ;
import static dev.aeloop.server.base.config.Settings.PORT;
import static dev.aeloop.server.base.config.Settings.TIMEOUT;
import static dev.aeloop.server.base.config.Settings.UNIXSOCKET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigTest {
    private final Config config = new Config();
    private final List<String> heard = new ArrayList<>();

    @ParameterizedTest
    @CsvSource({
        "hz, 0, 1",
        "hz, 501, 500",
        "maxclients, 4294967295, 2147483647",
        "proto-max-bulk-len, 2MB, 2097152",
        "proto-max-bulk-len, 02m, 2000000",
        "proto-max-bulk-len, 3000k, 3000000",
        "proto-max-bulk-len, 2000000b, 2000000",
        "proto-max-bulk-len, 3gb, 3221225472",
        "loglevel, WARNING, warning",
        "appendonly, NO, no",
        "save, '', ''",
        "bind, '', ''",
        "bind, *  -::*, * -::*"
    })
    void getReturnsWhatSetStored(String name, String value, String stored) {
        config.set(words(name, value), /* evenProtected= */ false);
        assertThat(config.matching(words(name))).containsExactly(entry(name, stored));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    port | 65536 | argument must be between 0 and 65535 inclusive
                    maxclients | 0 | argument must be between 1 and 4294967295 inclusive
                    hz | 010 | argument couldn't be parsed into an integer
                    proto-max-bulk-len | 1.5gb | argument must be a memory value
                    proto-max-bulk-len | 2tb | argument must be a memory value
                    appendonly | 1 | argument must be 'yes' or 'no'
                    save | 0 1 | Invalid save parameters
                    bind | a b c d e f g h i j k l m n o p q | Too many bind addresses specified.
                    bind | é | argument must be UTF-8 text
                    Databases | 1 | can't set immutable config
                    dir | . | can't set protected config
                    """)
    void setRefuses(String name, String value, String reason) {
        assertRefused(name, reason, name, value);
    }

    @ParameterizedTest
    @CsvSource({"mb", "1m", "9223372036854775808", "17179869185gb"})
    void aSizeNeverWrapsIntoRange(String size) {
        String reason = "argument must be between 1048576 and 9223372036854775807 inclusive";
        assertRefused("proto-max-bulk-len", reason, "proto-max-bulk-len", size);
    }

    @Test
    void aBadKeywordListsTheChoices() {
        String choices = "debug, verbose, notice, warning, nothing";
        assertRefused(
                "loglevel",
                "argument(s) must be one of the following: " + choices,
                "LOGLEVEL",
                "x");
    }

    @Test
    void namesAreCheckedBeforeValues() {
        assertRefused("hZ", "duplicate parameter", "HZ", "x", "hZ", "2");
        assertThatThrownBy(
                        () -> config.set(words("hz", "x", "foo", "1"), /* evenProtected= */ false))
                .hasMessage("Unknown option or number of arguments for CONFIG SET - 'foo'");
        assertThatThrownBy(
                        () -> config.set(words("hz", "1", "timeout"), /* evenProtected= */ false))
                .hasMessage("syntax error");
    }

    @Test
    void oneBadValueChangesNothing() {
        config.onChange(HZ, () -> heard.add("hz"));
        assertRefused("port", "argument couldn't be parsed into an integer", "hz", "5", "port", "");
        assertThat(config.get(HZ)).isEqualTo(10);
        assertThat(heard).isEmpty();
    }

    @Test
    void aListenerRunsOnceWithAllNewValuesAndOnlyOnAChange() {
        Runnable listen = () -> heard.add(config.get(BIND) + ":" + config.get(PORT));
        config.onChange(PORT, listen);
        config.onChange(BIND, listen);
        config.onChange(HZ, () -> heard.add("hz"));
        config.set(words("port", "1", "hz", "10", "bind", "::1"), /* evenProtected= */ false);
        assertThat(heard).containsExactly("[::1]:1");
    }

    @Test
    void aRefusalRestoresTheValuesAndTellsThoseWhoHeardOfThem() {
        config.onChange(
                PORT,
                () -> {
                    heard.add("port " + config.get(PORT));
                    throw new ConfigException("in use");
                });
        config.onChange(HZ, () -> heard.add("hz " + config.get(HZ)));
        config.onChange(TIMEOUT, () -> heard.add("timeout"));
        assertRefused("port", "in use", "hz", "5", "port", "1", "timeout", "7");
        assertThat(heard).containsExactly("hz 5", "port 1", "hz 10", "port 6379");
        assertThat(config.get(TIMEOUT)).isZero();
    }

    @Test
    void matchingListsEachSettingOnce() {
        assertThat(config.matching(words("HZ", "h?", "TCP-*", "nope", "p\\ort")))
                .containsExactly(
                        entry("HZ", "10"),
                        entry("tcp-backlog", "511"),
                        entry("tcp-keepalive", "300"));
        assertThat(config.matching(words("*")))
                .hasSameSizeAs(
                        Directives.listed().stream().flatMap(s -> s.names().stream()).toList());
    }

    @Test
    void textReachesClientsAsUtf8() {
        config.apply("unixsocket", List.of("é"));
        assertThat(config.get(UNIXSOCKET)).isEqualTo("é");
        assertThat(config.matching(words("unixsocket"))).containsValue("\303\251");
    }

    @Test
    void eachConfigHasItsOwnValues() {
        config.put(PORT, 1);
        assertThat(config.get(PORT)).isEqualTo(1);
        assertThat(new Config().get(PORT)).isEqualTo(6379);
    }

    private void assertRefused(String blamed, String reason, String... request) {
        assertThatThrownBy(() -> config.set(words(request), /* evenProtected= */ false))
                .isInstanceOf(ConfigException.class)
                .hasMessage(
                        "CONFIG SET failed (possibly related to argument '%s') - %s",
                        blamed, reason);
    }

    private static List<Bytes> words(String... words) {
        return Stream.of(words).map(Bytes::of).toList();
    }
}
