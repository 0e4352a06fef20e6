package dev.aeloop.server.host.embed;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.EventLoop;
import dev.aeloop.Timer;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.Hold;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandListener;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.dispatch.command.Gate;
import dev.aeloop.server.dispatch.command.Stage;
import dev.aeloop.server.dispatch.core.Core;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Applies the rules to the requests that come by socket. It is in the way only while it may act.
 */
final class FaultGate implements Gate, CommandListener {
    private final EventLoop loop;
    private final Dispatcher dispatcher;
    private final Rules rules;

    /** Each stays until its request is answered, so that one request meets one fault. */
    private final Map<Client, Timer> delayed = new HashMap<>();

    FaultGate(Core core, Rules rules) {
        this.rules = rules;
        loop = core.loop();
        dispatcher = core.dispatcher();
        core.clients().onResetOrClose(this::forget);
    }

    /** Enters or leaves, after the rules have changed. */
    void follow() {
        if (rules.isEmpty() && delayed.isEmpty()) {
            dispatcher.removeGate(this);
            dispatcher.removeListener(this);
        } else {
            dispatcher.addGate(Stage.FAULT, this);
            dispatcher.addListener(this);
        }
    }

    /** Lets the delayed requests run now. */
    void endDelays() {
        delayed.values().forEach(timer -> timer.reset(Duration.ZERO));
    }

    @Override
    public void check(Call call) {
        Client client = call.client();
        if (!call.mayBePostponed() || delayed.containsKey(client)) {
            return;
        }
        Rule.Effect effect = rules.take(call.command().name());
        if (effect != null) {
            try {
                apply(effect, client);
            } finally {
                follow();
            }
        }
    }

    @Override
    public void answered(Client client) {
        forget(client);
    }

    private void apply(Rule.Effect effect, Client client) {
        if (effect instanceof Rule.Refusal refusal) {
            throw new CommandException(new String(refusal.text().getBytes(UTF_8), ISO_8859_1));
        }
        client.hold(Hold.PAUSED);
        if (effect instanceof Rule.Delay delay) {
            delayed.put(client, loop.after(delay.time(), () -> client.release(Hold.PAUSED)));
        } else {
            client.closeAfterReply();
        }
    }

    private void forget(Client client) {
        Timer timer = delayed.remove(client);
        if (timer != null) {
            timer.cancel();
            follow();
        }
    }
}
