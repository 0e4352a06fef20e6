package dev.aeloop.server.net.tls;

import org.jspecify.annotations.Nullable;

/**
 * Turns off the JDK's parsing of server names. The server has one certificate, and so no use for
 * the name that a client asks for (SNI). But the JDK ends a handshake whose name has an underscore
 * or a final dot, and only a property of the whole JVM stops it from reading the name.
 */
public final class ServerNames {
    private static final String PROPERTY = "jdk.tls.server.disableExtensions";
    private static final String EXTENSION = "server_name";

    private ServerNames() {}

    /** Call before any use of TLS, and only in a JVM that is the server's own. */
    public static void ignoreInThisJvm() {
        String others = System.getProperty(PROPERTY, "");
        System.setProperty(PROPERTY, others.isEmpty() ? EXTENSION : others + "," + EXTENSION);
    }

    /**
     * Returns advice for the log if a handshake failed because of its server name, and otherwise
     * null.
     */
    static @Nullable String remedyFor(String failure) {
        return failure.contains("Illegal server name")
                ? "The JDK has refused the server name that a TLS client asked for. To accept such"
                        + " names, start the JVM with -D"
                        + PROPERTY
                        + "="
                        + EXTENSION
                : null;
    }
}
