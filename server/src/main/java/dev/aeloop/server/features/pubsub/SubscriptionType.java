package dev.aeloop.server.features.pubsub;

/** The three kinds of subscription, whose names have nothing to do with one another. */
enum SubscriptionType {
    CHANNELS("subscribe", "unsubscribe", "message"),
    PATTERNS("psubscribe", "punsubscribe", "pmessage"),
    SHARD_CHANNELS("ssubscribe", "sunsubscribe", "smessage");

    // The words with which its pushes begin.
    final String subscribed;
    final String unsubscribed;
    final String message;

    SubscriptionType(String subscribed, String unsubscribed, String message) {
        this.subscribed = subscribed;
        this.unsubscribed = unsubscribed;
        this.message = message;
    }
}
