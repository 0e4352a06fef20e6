package dev.aeloop.server.features.tracking;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Errors;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The options of CLIENT TRACKING ON. A {@code redirect} of 0 means none. */
record TrackingOptions(
        long redirect,
        boolean broadcast,
        boolean optIn,
        boolean optOut,
        boolean noLoop,
        List<Bytes> prefixes) {

    static TrackingOptions parse(Call call, Clients clients) {
        long redirect = 0;
        boolean broadcast = false;
        boolean optIn = false;
        boolean optOut = false;
        boolean noLoop = false;
        List<Bytes> prefixes = new ArrayList<>();
        int next = 3;
        while (next < call.count()) {
            Bytes option = call.arg(next++);
            if (option.is("redirect") && next < call.count()) {
                if (redirect != 0) {
                    throw new CommandException(
                            "ERR A client can only redirect to a single other client");
                }
                redirect = call.longArg(next++);
                if (clients.withId(redirect) == null) {
                    throw new CommandException(
                            "ERR The client ID you want redirect to does not exist");
                }
            } else if (option.is("prefix")) {
                prefixes.add(call.requiredArg(next++).copy());
            } else if (option.is("bcast")) {
                broadcast = true;
            } else if (option.is("optin")) {
                optIn = true;
            } else if (option.is("optout")) {
                optOut = true;
            } else if (option.is("noloop")) {
                noLoop = true;
            } else {
                throw Errors.syntax();
            }
        }
        return new TrackingOptions(redirect, broadcast, optIn, optOut, noLoop, prefixes);
    }

    /** Refuses options that contradict one another, or the tracking that is already on. */
    void check(@Nullable TrackingClient current) {
        if (!broadcast && !prefixes.isEmpty()) {
            throw new CommandException("ERR PREFIX option requires BCAST mode to be enabled");
        }
        if (current != null && current.options.broadcast != broadcast) {
            throw cannotSwitch("BCAST mode on/off");
        }
        if (broadcast && (optIn || optOut)) {
            throw new CommandException("ERR OPTIN and OPTOUT are not compatible with BCAST");
        }
        if (optIn && optOut) {
            throw new CommandException("ERR You can't specify both OPTIN mode and OPTOUT mode");
        }
        if (current != null
                && ((optIn && current.options.optOut) || (optOut && current.options.optIn))) {
            throw cannotSwitch("OPTIN/OPTOUT mode");
        }
        NavigableSet<Bytes> earlier = new TreeSet<>();
        for (Bytes prefix : prefixes) {
            Bytes existing = current == null ? null : overlapping(current.prefixes, prefix);
            if (existing != null) {
                throw overlap(prefix, "an existing", existing);
            }
            Bytes provided = overlapping(earlier, prefix);
            if (provided != null) {
                throw overlap(provided, "another provided", prefix);
            }
            earlier.add(prefix);
        }
    }

    /**
     * Returns a prefix in {@code others} that overlaps this one, or null. Apart from the empty
     * prefix, they do not overlap each other, so only that one and the two neighbours need
     * checking.
     */
    private static @Nullable Bytes overlapping(NavigableSet<Bytes> others, Bytes prefix) {
        for (Bytes other :
                Arrays.asList(
                        others.floor(new Bytes()), others.floor(prefix), others.ceiling(prefix))) {
            if (other != null && (prefix.startsWith(other) || other.startsWith(prefix))) {
                return other;
            }
        }
        return null;
    }

    private static CommandException cannotSwitch(String what) {
        return new CommandException(
                "ERR You can't switch "
                        + what
                        + " before disabling tracking for this client, and then re-enabling it with"
                        + " a different mode.");
    }

    private static CommandException overlap(Bytes prefix, String which, Bytes other) {
        return new CommandException(
                "ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap."
                        .formatted(prefix.quotable(), which, other.quotable()));
    }
}
