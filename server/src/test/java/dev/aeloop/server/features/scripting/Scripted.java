package dev.aeloop.server.features.scripting;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.durability.disk.SystemDisk;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.host.runtime.ServerThread;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A server with a client, and what it has logged since it started. */
final class Scripted implements AutoCloseable {
    final List<String> log = new CopyOnWriteArrayList<>();
    final ServerThread thread;
    final RespClient client;

    private final List<RespClient> clients = new ArrayList<>();
    private final List<Throwable> faults = new CopyOnWriteArrayList<>();

    Scripted(String... arguments) throws IOException {
        thread =
                LocalServer.start(TimeSource.SYSTEM, new SystemDisk(), log, faults::add, arguments);
        log.clear();
        client = connect();
    }

    RespClient connect() {
        clients.add(RespClient.connect(thread.engine().port()));
        return clients.get(clients.size() - 1);
    }

    /** Runs a script that has no keys, and returns its reply in the transcripts' notation. */
    String eval(String script, String... arguments) {
        var words = new ArrayList<>(List.of("EVAL", script, "0"));
        Collections.addAll(words, arguments);
        return client.call(words.toArray(String[]::new)).toString();
    }

    @Override
    public void close() {
        clients.forEach(RespClient::close);
        thread.stop();
        assertThat(faults).isEmpty();
    }
}
