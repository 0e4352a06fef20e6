package dev.aeloop.server.features.admin;

import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandListener;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.storage.keyspace.Keyspace;
import java.util.HashSet;
import java.util.Set;

/** CLIENT NO-TOUCH. It listens to commands only while some client is in that mode. */
final class NoTouchMode implements CommandListener {
    private final Keyspace keyspace;
    private final Dispatcher dispatcher;
    private final Set<Client> clients = new HashSet<>();

    NoTouchMode(Keyspace keyspace, Dispatcher dispatcher) {
        this.keyspace = keyspace;
        this.dispatcher = dispatcher;
    }

    void start(Client client) {
        client.set(ClientFlag.NO_TOUCH);
        clients.add(client);
        dispatcher.addListener(this);
    }

    void stop(Client client) {
        client.clear(ClientFlag.NO_TOUCH);
        if (clients.remove(client) && clients.isEmpty()) {
            dispatcher.removeListener(this);
            keyspace.setTouchesKeys(true);
        }
    }

    @Override
    public void started(Call call) {
        keyspace.setTouchesKeys(
                !call.client().is(ClientFlag.NO_TOUCH) || call.command().name().equals("touch"));
    }

    @Override
    public void answered(Client client) {
        keyspace.setTouchesKeys(true);
    }
}
