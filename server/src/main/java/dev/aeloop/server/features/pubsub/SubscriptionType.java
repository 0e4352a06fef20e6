package dev.aeloop.server.features.pubsub;

/** The three types of subscription. Each has its own namespace. */
enum SubscriptionType {
    CHANNELS("subscribe", "unsubscribe", "message"),
    PATTERNS("psubscribe", "punsubscribe", "pmessage"),
    SHARD_CHANNELS("ssubscribe", "sunsubscribe", "smessage");

    // The first element of each kind of push message.
    final String subscribed;
    final String unsubscribed;
    final String message;

    SubscriptionType(String subscribed, String unsubscribed, String message) {
        this.subscribed = subscribed;
        this.unsubscribed = unsubscribed;
        this.message = message;
    }
}
