package dev.aeloop.server.dispatch.propagation;

/** Where commands are propagated to. A script chooses with {@code redis.set_repl}. */
public enum PropagationTarget {
    AOF,
    REPLICAS
}
