package dev.aeloop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class BackendTest {
    @Test
    @EnabledOnOs(OS.LINUX)
    @EnabledForJreRange(minVersion = 22)
    void autoTakesEpollOnLinux() throws IOException {
        try (EventLoop loop = EventLoop.open()) {
            assertThat(loop.backend()).isEqualTo(Backend.EPOLL);
        }
    }

    @Test
    void anUnknownNameListsWhatTheSystemHas() {
        assertThat(Backend.named("Jdk")).isEqualTo(Backend.JDK);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Backend.named("smoke"))
                .withMessageContainingAll("'smoke'", Backend.available().toString());
    }

    @Test
    void everyAvailableBackEndIsUnderTheContract() {
        assertThat(Fixture.runnable())
                .map(fixture -> fixture.backend)
                .containsAll(Backend.available());
    }
}
