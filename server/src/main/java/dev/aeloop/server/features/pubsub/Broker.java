package dev.aeloop.server.features.pubsub;

import static dev.aeloop.server.features.pubsub.Namespace.CHANNELS;
import static dev.aeloop.server.features.pubsub.Namespace.PATTERNS;
import static dev.aeloop.server.features.pubsub.Namespace.SHARD_CHANNELS;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Glob;
import dev.aeloop.server.base.resp.Protocol;
import dev.aeloop.server.base.resp.ReplyWriter;
import dev.aeloop.server.base.stats.Fields;
import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientLine;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.client.Mode;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.dispatch.command.Gate;
import dev.aeloop.server.dispatch.command.Stage;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Keeps the subscriptions, and delivers messages to them. */
public final class Broker {
    /** In RESP2 a reply cannot be told from a message, so a subscriber may send only these. */
    private static final Set<String> ALLOWED_IN_RESP2 =
            Set.of(
                    "subscribe",
                    "psubscribe",
                    "ssubscribe",
                    "unsubscribe",
                    "punsubscribe",
                    "sunsubscribe",
                    "ping",
                    "quit",
                    "reset");

    private final Subscriptions channels = new Subscriptions();
    private final Subscriptions patterns = new Subscriptions();
    private final Subscriptions shardChannels = new Subscriptions();
    private final Dispatcher dispatcher;
    private final Gate gate = Broker::confine;
    private final ReplyWriter message = new ReplyWriter();
    private final Clients clients;
    private int subscriberCount;

    public Broker(Clients clients, Dispatcher dispatcher, ClientLine line, Info info) {
        this.clients = clients;
        this.dispatcher = dispatcher;
        clients.onResetOrClose(this::unsubscribeFromAll);
        line.field("sub", client -> channels.namesOf(client).size());
        line.field("psub", client -> patterns.namesOf(client).size());
        line.field("ssub", client -> shardChannels.namesOf(client).size());
        info.add(Info.Section.STATS, this::describe);
    }

    Subscriptions subscriptions(Namespace namespace) {
        return switch (namespace) {
            case CHANNELS -> channels;
            case PATTERNS -> patterns;
            case SHARD_CHANNELS -> shardChannels;
        };
    }

    void subscribe(Client client, Namespace namespace, Bytes name) {
        subscriptions(namespace).add(client, name);
        if (!client.is(Mode.SUBSCRIBED)) {
            client.set(Mode.SUBSCRIBED);
            if (subscriberCount++ == 0) {
                dispatcher.addGate(Stage.SUBSCRIBER_MODE, gate);
            }
        }
    }

    void unsubscribe(Client client, Namespace namespace, Bytes name) {
        subscriptions(namespace).remove(client, name);
        if (client.is(Mode.SUBSCRIBED)
                && count(client, CHANNELS) + count(client, SHARD_CHANNELS) == 0) {
            client.clear(Mode.SUBSCRIBED);
            if (--subscriberCount == 0) {
                dispatcher.removeGate(gate);
            }
        }
    }

    /** Counts a client's subscriptions as its confirmations do: channels and patterns as one. */
    int count(Client client, Namespace namespace) {
        return namespace == SHARD_CHANNELS
                ? shardChannels.namesOf(client).size()
                : channels.namesOf(client).size() + patterns.namesOf(client).size();
    }

    /** Tells whether all of a client's channels, and all of its patterns, pass a test. */
    public boolean hearsOnly(Client client, Predicate<Bytes> channel, Predicate<Bytes> pattern) {
        return channels.namesOf(client).stream().allMatch(channel)
                && shardChannels.namesOf(client).stream().allMatch(channel)
                && patterns.namesOf(client).stream().allMatch(pattern);
    }

    /** Tells whether {@link #publish} could reach anyone. */
    boolean hasListeners() {
        return !channels.isEmpty() || !patterns.isEmpty();
    }

    /** Returns the number of deliveries. */
    int publish(Bytes channel, Bytes payload) {
        int deliveries = deliver(CHANNELS, channel, channel, payload);
        if (!patterns.isEmpty()) {
            for (Bytes pattern : patterns.names()) {
                if (Glob.matches(pattern, channel, false)) {
                    deliveries += deliver(PATTERNS, pattern, channel, payload);
                }
            }
        }
        return deliveries;
    }

    int publishToShard(Bytes channel, Bytes payload) {
        return deliver(SHARD_CHANNELS, channel, channel, payload);
    }

    private int deliver(Namespace namespace, Bytes name, Bytes channel, Bytes payload) {
        Set<Client> subscribers = subscriptions(namespace).subscribersOf(name);
        if (subscribers.isEmpty()) {
            return 0;
        }
        try {
            message.array(namespace == PATTERNS ? 4 : 3);
            message.bulk(namespace.message);
            if (namespace == PATTERNS) {
                message.bulk(name);
            }
            message.bulk(channel);
            message.bulk(payload);
            for (Client subscriber : subscribers) {
                // It is encoded once, since the two protocols differ in its first byte alone.
                message.bytes()[0] = (byte) (subscriber.protocol() == Protocol.RESP3 ? '>' : '*');
                subscriber.push(message);
                clients.checkLag(subscriber);
            }
        } finally {
            message.clear();
        }
        return subscribers.size();
    }

    private void unsubscribeFromAll(Client client) {
        if (client.is(Mode.SUBSCRIBED)) {
            for (Namespace namespace : Namespace.values()) {
                for (Bytes name : List.copyOf(subscriptions(namespace).namesOf(client))) {
                    unsubscribe(client, namespace, name);
                }
            }
        }
    }

    private static void confine(Call call) {
        Client client = call.client();
        Command command = call.command();
        if (client.is(Mode.SUBSCRIBED)
                && client.protocol() == Protocol.RESP2
                && !ALLOWED_IN_RESP2.contains(command.name())) {
            throw new CommandException(
                    "ERR Can't execute '"
                            + command.name()
                            + "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are"
                            + " allowed in this context");
        }
    }

    private void describe(Fields out) {
        out.add("pubsub_channels", channels.names().size())
                .add("pubsub_patterns", patterns.names().size())
                .add("pubsubshard_channels", shardChannels.names().size());
    }
}
