package dev.aeloop.server.base.config;

/**
 * How much unread output a client may have. It is closed at the hard limit, or once it has been at
 * the soft one for longer than {@code softSeconds}. A size of 0 is no limit.
 */
public record OutputLimit(long hardBytes, long softBytes, long softSeconds) {
    public boolean isNone() {
        return hardBytes == 0 && softBytes == 0;
    }

    public boolean reachesHard(long bytes) {
        return hardBytes > 0 && bytes >= hardBytes;
    }

    public boolean reachesSoft(long bytes) {
        return softBytes > 0 && bytes >= softBytes;
    }

    @Override
    public String toString() {
        return hardBytes + " " + softBytes + " " + softSeconds;
    }
}
