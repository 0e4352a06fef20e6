package dev.aeloop.server.base.config;

/** Which clients may do something that is dangerous. */
public enum AllowedClients {
    NO,
    YES,
    LOCAL;

    public boolean covers(boolean clientIsLocal) {
        return this == YES || (this == LOCAL && clientIsLocal);
    }
}
