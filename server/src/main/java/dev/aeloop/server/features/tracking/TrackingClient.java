package dev.aeloop.server.features.tracking;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Protocol;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.client.HoldReason;
import java.util.Collection;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One client's tracking state, from CLIENT TRACKING ON until OFF. */
final class TrackingClient {
    final Client client;

    /**
     * The set of just this client. All keys with no other reader share it, and most keys have only
     * one.
     */
    final Set<TrackingClient> asSingleton = Set.of(this);

    final NavigableSet<Bytes> prefixes = new TreeSet<>();
    TrackingOptions options;

    /** Whether CLIENT CACHING has reversed OPTIN or OPTOUT for the next command. */
    boolean cachingOverride;

    /** Whether tracking has been turned off. The tracking table may still refer to this object. */
    boolean ended;

    private final Clients clients;

    TrackingClient(Client client, TrackingOptions options, Clients clients) {
        this.client = client;
        this.options = options;
        this.clients = clients;
    }

    /** Tells whether to remember the keys that its present command reads. */
    boolean caches() {
        return options.optIn()
                ? cachingOverride
                : !options.broadcast() && !(options.optOut() && cachingOverride);
    }

    /**
     * Tells whether to report a change made by {@code author}, which is null for the server itself.
     */
    boolean wantsChangesBy(@Nullable Client author) {
        return !options.noLoop() || author != client;
    }

    /** Sends an invalidation for these keys, or for all keys if null. */
    void invalidate(@Nullable Collection<Bytes> keys) {
        if (ended) {
            return;
        }
        boolean redirected = options.redirect() != 0;
        Client receiver = redirected ? clients.withId(options.redirect()) : client;
        if (receiver == null || (redirected && receiver.isHeld(HoldReason.CLOSING))) {
            reportBrokenRedirect();
        } else if (receiver.protocol() == Protocol.RESP3
                || (redirected && receiver.is(ClientFlag.SUBSCRIBED))) {
            receiver.push(out -> writeInvalidation(out, keys));
            // Only in these modes can messages pile up. Otherwise each follows a read by the
            // receiver, whose requests are held when it falls behind.
            if (redirected || options.broadcast()) {
                clients.checkLag(receiver);
            }
        }
    }

    private static void writeInvalidation(RespWriter out, @Nullable Collection<Bytes> keys) {
        if (out.isResp3()) {
            out.push(2);
            out.bulk("invalidate");
        } else {
            out.array(3);
            out.bulk("message");
            out.bulk("__redis__:invalidate");
        }
        if (keys == null) {
            out.nil();
        } else {
            out.bulks(keys);
        }
    }

    private void reportBrokenRedirect() {
        client.set(ClientFlag.TRACKING_BROKEN_REDIRECT);
        if (client.protocol() == Protocol.RESP3) {
            client.push(out -> {
                out.push(2);
                out.bulk("tracking-redir-broken");
                out.integer(options.redirect());
            });
        }
    }
}
