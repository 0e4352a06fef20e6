package dev.aeloop.server.host.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;

/**
 * Notifies systemd by running {@code systemd-notify}, since the JDK has no Unix datagram socket.
 * The message then comes from a child process, so the unit needs {@code NotifyAccess=all}. From
 * Java 22 on, the version in {@code src/main/java22} sends it from this process.
 */
final class Systemd {
    private Systemd() {}

    /** Tells whether systemd has started this process and waits to hear from it. */
    static boolean isWaiting() {
        return System.getenv("NOTIFY_SOCKET") != null;
    }

    static void sayReady() throws IOException {
        Process notify =
                new ProcessBuilder("systemd-notify", "--ready").redirectErrorStream(true).start();
        try (InputStream output = notify.getInputStream()) {
            String complaint = new String(output.readAllBytes(), UTF_8).strip();
            if (notify.onExit().join().exitValue() != 0) {
                throw new IOException("systemd-notify failed: " + complaint);
            }
        }
    }
}
