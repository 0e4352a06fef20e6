package dev.aeloop.server.base.config;

import java.util.List;
import java.util.Optional;

/** Another server's address, whose host may be a name. */
public record HostPort(String host, int port) {
    private static final int MAX_PORT = 65_535;

    /** Parses a host and a port. Returns empty for no words or for {@code no one}. */
    static Optional<HostPort> parse(List<String> words) {
        if (words.isEmpty() || String.join(" ", words).equalsIgnoreCase("no one")) {
            return Optional.empty();
        }
        if (words.size() != 2) {
            throw new ConfigException("wrong number of arguments");
        }
        if (!words.get(1).matches("\\d{1,5}") || Integer.parseInt(words.get(1)) > MAX_PORT) {
            throw new ConfigException("Invalid master port");
        }
        return Optional.of(new HostPort(words.get(0), Integer.parseInt(words.get(1))));
    }

    static String print(Optional<HostPort> address) {
        return address.map(known -> known.host + " " + known.port).orElse("");
    }

    public boolean isSameAs(HostPort other) {
        return host.equalsIgnoreCase(other.host) && port == other.port;
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
