package dev.aeloop.server.dispatch.metadata;

/** Hints for cluster clients and proxies, which COMMAND passes on. The server does not use them. */
public final class CommandTips {
    public static final String RANDOM_OUTPUT = "nondeterministic_output";
    public static final String RANDOM_ORDER = "nondeterministic_output_order";
    public static final String TO_KEY_SHARDS = "request_policy:multi_shard";
    public static final String TO_ALL_SHARDS = "request_policy:all_shards";
    public static final String TO_ALL_NODES = "request_policy:all_nodes";
    public static final String SPECIAL_REQUEST = "request_policy:special";
    public static final String ALL_SUCCEED = "response_policy:all_succeeded";
    public static final String ONE_SUCCEEDS = "response_policy:one_succeeded";
    public static final String ALL_TRUE = "response_policy:agg_logical_and";
    public static final String SUM_REPLIES = "response_policy:agg_sum";
    public static final String LEAST_REPLY = "response_policy:agg_min";
    public static final String SPECIAL_REPLY = "response_policy:special";

    private CommandTips() {}
}
