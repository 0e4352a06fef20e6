package dev.aeloop.server.base.config;

/** The channels that a new user or selector begins with. */
public enum AclPubSubDefault {
    ALLCHANNELS,
    RESETCHANNELS
}
