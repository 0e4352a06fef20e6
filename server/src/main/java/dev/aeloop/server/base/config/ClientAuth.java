package dev.aeloop.server.base.config;

/**
 * Whether a TLS client needs a certificate. One that it does send is checked, unless {@code NO}.
 */
public enum ClientAuth {
    NO,
    YES,
    OPTIONAL
}
