package dev.aeloop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The back ends on offer on each system. The system is only faked, so no loop is opened. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "claiming to be Linux makes it try io_uring")
@Isolated
@EnabledForJreRange(minVersion = 22)
class AutoTest {
    private String realName;
    private String realProcessor;

    @BeforeEach
    void rememberTheSystem() {
        realName = System.getProperty("os.name");
        realProcessor = System.getProperty("os.arch");
    }

    @AfterEach
    void restoreTheSystem() {
        System.setProperty("os.name", realName);
        System.setProperty("os.arch", realProcessor);
    }

    @ParameterizedTest
    @CsvSource({
        "Linux,      amd64,   EPOLL, EPOLL SELECT",
        "Linux,      aarch64, EPOLL, EPOLL SELECT",
        "Linux,      s390x,   JDK,   ''",
        "Mac OS X,   x86_64,  JDK,   KQUEUE SELECT",
        "Mac OS X,   aarch64, JDK,   KQUEUE SELECT",
        "FreeBSD,    amd64,   JDK,   KQUEUE SELECT",
        "FreeBSD,    aarch64, JDK,   KQUEUE SELECT",
        "SunOS,      amd64,   JDK,   EVPORT SELECT",
        "Windows 11, amd64,   JDK,   ''"
    })
    void autoPassesOverUnprovenBackEndsAndANameNeverFallsBack(
            String name, String processor, Backend auto, String offered) {
        System.setProperty("os.name", name);
        System.setProperty("os.arch", processor);
        assertThat(Backend.AUTO.resolve()).isEqualTo(auto);

        for (var backend : List.of(Backend.EPOLL, Backend.KQUEUE, Backend.EVPORT, Backend.SELECT)) {
            if (offered.contains(backend.name())) {
                assertThat(Backend.available()).contains(backend.resolve());
                assertThat(backend.resolve()).isEqualTo(backend);
            } else {
                assertThat(Backend.available()).doesNotContain(backend).contains(Backend.JDK);
                assertThatThrownBy(() -> EventLoop.open(backend))
                        .isInstanceOf(UnsupportedOperationException.class)
                        .hasMessage(
                                "the %s back end is not available; this system has %s",
                                backend, Backend.available());
            }
        }
    }
}
