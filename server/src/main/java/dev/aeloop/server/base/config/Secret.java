package dev.aeloop.server.base.config;

/** A password, with one byte in each char. It is empty for none, and never prints itself. */
public record Secret(String bytes) {
    @Override
    public String toString() {
        return "(redacted)";
    }
}
