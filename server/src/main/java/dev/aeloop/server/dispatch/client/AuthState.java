package dev.aeloop.server.dispatch.client;

/** Whether a client has authenticated, and whether its requests need an ACL check. */
public enum AuthState {
    /** Its user may do anything, so nothing is checked. */
    UNRESTRICTED,
    RESTRICTED,
    /** It has to authenticate first. */
    UNAUTHENTICATED
}
