package dev.aeloop.server.base.config;

/** Which clients may run a protected action, such as DEBUG: none, all, or local ones. */
public enum AllowedClients {
    NO,
    YES,
    LOCAL;

    public boolean covers(boolean clientIsLocal) {
        return this == YES || (this == LOCAL && clientIsLocal);
    }
}
