package dev.aeloop.server.features.tracking;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.LOADING;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.NOSCRIPT;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.STALE;

import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import java.util.ArrayList;
import java.util.List;

/** The CLIENT subcommands for client-side caching. */
public final class TrackingCommands implements CommandFamily {
    private final Tracking tracking;
    private final Clients clients;

    public TrackingCommands(Tracking tracking, Clients clients) {
        this.tracking = tracking;
        this.clients = clients;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.CONNECTION;
    }

    @Override
    public void declare(Declarer commands) {
        CommandFlag[] usual = {NOSCRIPT, LOADING, STALE};
        commands.add(
                        "client|tracking <ON|OFF> [REDIRECT client-id] [PREFIX prefix [PREFIX prefix ...]]"
                                + " [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
                        -3,
                        this::tracking)
                .is(usual)
                .does("Starts or stops the messages that tell a cache which keys have changed.");
        commands.add("client|caching <YES|NO>", 3, this::caching)
                .is(usual)
                .does("Says whether the keys of the next command are tracked.");
        commands.add("client|getredir", 2, this::getredir)
                .is(usual)
                .does("Returns the ID of the client that gets this one's invalidations.");
        commands.add("client|trackinginfo", 2, this::trackinginfo)
                .is(usual)
                .does("Describes this connection's tracking.");
    }

    private void tracking(Call call) {
        TrackingOptions options = TrackingOptions.parse(call, clients);
        if (call.arg(2).is("on")) {
            tracking.start(call.client(), options);
        } else if (call.arg(2).is("off")) {
            tracking.stop(call.client());
        } else {
            throw Errors.syntax();
        }
        call.reply().ok();
    }

    private void caching(Call call) {
        TrackingClient tracker = tracking.of(call.client());
        if (tracker == null) {
            throw new CommandException(
                    "ERR CLIENT CACHING can be called only when the client is in tracking mode with"
                            + " OPTIN or OPTOUT mode enabled");
        }
        boolean yes = call.arg(2).is("yes");
        if (!yes && !call.arg(2).is("no")) {
            throw Errors.syntax();
        }
        if (!(yes ? tracker.options.optIn() : tracker.options.optOut())) {
            throw new CommandException(
                    "ERR CLIENT CACHING %s is only valid when tracking is enabled in %s mode."
                            .formatted(yes ? "YES" : "NO", yes ? "OPTIN" : "OPTOUT"));
        }
        tracker.cachingOverride = true;
        call.reply().ok();
    }

    private void getredir(Call call) {
        call.reply().integer(tracking.redirectOf(call.client()));
    }

    private void trackinginfo(Call call) {
        TrackingClient tracker = tracking.of(call.client());
        List<String> flags = tracker == null ? List.of("off") : flags(tracker);
        RespWriter reply = call.reply();
        reply.map(3);
        reply.field("flags").set(flags.size());
        flags.forEach(reply::bulk);
        reply.field("redirect").integer(tracking.redirectOf(call.client()));
        reply.field("prefixes").bulks(tracker == null ? List.of() : tracker.prefixes);
    }

    private static List<String> flags(TrackingClient tracker) {
        TrackingOptions options = tracker.options;
        List<String> flags = new ArrayList<>(List.of("on"));
        if (options.broadcast()) {
            flags.add("bcast");
        }
        if (options.optIn() || options.optOut()) {
            flags.add(options.optIn() ? "optin" : "optout");
            if (tracker.cachingOverride) {
                flags.add(options.optIn() ? "caching-yes" : "caching-no");
            }
        }
        if (options.noLoop()) {
            flags.add("noloop");
        }
        if (tracker.client.is(ClientFlag.TRACKING_BROKEN_REDIRECT)) {
            flags.add("broken_redirect");
        }
        return flags;
    }
}
