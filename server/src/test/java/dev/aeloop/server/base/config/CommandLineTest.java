package dev.aeloop.server.base.config;

import static dev.aeloop.server.base.config.Settings.BIND;
import static dev.aeloop.server.base.config.Settings.HZ;
import static dev.aeloop.server.base.config.Settings.PORT;
import static dev.aeloop.server.base.config.Settings.SAVE;
import static dev.aeloop.server.base.config.Settings.TIMEOUT;
import static dev.aeloop.server.base.config.Settings.UNIXSOCKET;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandLineTest {
    @Test
    void noArgumentsMeanTheDefaults() {
        Config config = parse();
        assertThat(config.get(HZ)).isEqualTo(10);
        assertThat(config.file()).isNull();
    }

    @Test
    void optionsOverrideStandardInputWhichOverridesTheFile(@TempDir Path dir) throws IOException {
        Path file = Files.writeString(dir.resolve("a.conf"), "port 1\nhz 1\ntimeout 1");
        Config config = parse(file.toString(), "--timeout", "3", "-");
        assertThat(List.of(config.get(PORT), config.get(HZ), config.get(TIMEOUT)))
                .containsExactly(1, 2, 3);
        assertThat(config.file()).isEqualTo(file);
    }

    @Test
    void theDashMayComeFirst() {
        assertThat(parse("-").get(HZ)).isEqualTo(2);
        assertThat(parse("-", "--port", "1").get(HZ)).isEqualTo(2);
    }

    @Test
    void aListComesInOneArgumentOrSeveral() {
        assertThat(parse("--bind", "*", "-::*", "--hz", "1").get(BIND))
                .containsExactly("*", "-::*");
        assertThat(parse("--bind", "* -::*").get(BIND)).containsExactly("*", "-::*");
        assertThat(parse("--bind * -::*", "--hz 1").get(BIND)).containsExactly("*", "-::*");
    }

    @ParameterizedTest
    @CsvSource({"--x", "it's \"é\" \\n", "''"})
    void aValueIsTakenAsItIs(String value) {
        Config config = parse("--unixsocket", value, "--hz", "5");
        assertThat(config.get(UNIXSOCKET)).isEqualTo(value);
        assertThat(config.get(HZ)).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource({
        "save, save, ''",
        "save 1 2;save, save, 1 2",
        "save;save 3 4, save, 3 4",
        "bind, bind, ''",
        "latency-tracking-info-percentiles, latency-tracking-info-percentiles, ''",
        "shutdown-on-sigint force nosave now, shutdown-on-sigint, nosave now force"
    })
    void aListInAFileIsReadAsRedisReadsIt(
            String lines, String name, String value, @TempDir Path dir) throws IOException {
        Path file = Files.writeString(dir.resolve("a.conf"), lines.replace(';', '\n'));
        assertThat(parse(file.toString()).matching(List.of(Utf8.encode(name))))
                .containsEntry(name, value);
    }

    @Test
    void saveMayBeBareOrEmpty() {
        assertThat(parse("--save").get(SAVE)).isEmpty();
        assertThat(parse("--save", "--hz", "5").get(HZ)).isEqualTo(5);
        assertThat(parse("--save", "", "--hz", "5").get(HZ)).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    --port | port: wrong number of arguments
                    --port 1 2 | port: wrong number of arguments
                    --port --hz 5 | port: wrong number of arguments
                    --port x | port: argument couldn't be parsed into an integer
                    --port=1 | unknown directive "port=..."; did you mean port?
                    --requirepass=hunter2 | unknown directive "requirepass=..."; did you mean requirepass?
                    --requirepass \uFFFD\uFFFD | argument 2 had bytes that the JVM could not decode; put it in a file, or use UTF-8, and start the JVM with LC_ALL=C.UTF-8, as bin/aeloop-server does
                    --save 60 | save: Invalid save parameters
                    -p 1 | expected --directive, but found "-p"
                    -- | expected --directive, but found "--"
                    """)
    void anErrorNamesTheCause(String args, String cause) {
        assertThatThrownBy(() -> parse(args.split(" ")))
                .isInstanceOf(ConfigException.class)
                .hasMessage("command line: " + cause);
    }

    @Test
    void usageListsEveryDirective() {
        assertThat(CommandLine.usage().split("\\s+"))
                .containsAll(Settings.ALL.stream().map(Setting::name).toList());
    }

    private static Config parse(String... args) {
        var stdin = new ByteArrayInputStream("hz 2\ntimeout 2".getBytes(UTF_8));
        return CommandLine.parse(List.of(args), stdin);
    }
}
