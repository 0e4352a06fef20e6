package dev.aeloop.server.dispatch.client;

/** How far a client's requests have to be checked against its user's rights. */
public enum AuthState {
    /** It may do anything, so nothing is checked. */
    UNRESTRICTED,
    RESTRICTED,
    /** It has to log in first. */
    UNAUTHENTICATED
}
