package dev.aeloop.server.base.stats;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ProcessUsageTest {
    @Test
    void theProcessTakesAPartOfTheSystemsMemory() {
        var fields = new InfoFields();
        ProcessUsage.describeMemory(fields);

        assertThat(bytes(fields, "used_memory_rss"))
                .isBetween(1L << 20, bytes(fields, "total_system_memory"));
    }

    private static long bytes(InfoFields fields, String name) {
        return Long.parseLong(fields.toString().replaceFirst("(?s).*" + name + ":(\\d+).*", "$1"));
    }
}
