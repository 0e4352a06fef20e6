package dev.aeloop.server.base.resp;

/** The versions of RESP that a client can choose with HELLO. */
public enum Protocol {
    RESP2,
    RESP3;

    public int version() {
        return this == RESP2 ? 2 : 3;
    }
}
