package dev.aeloop.server.dispatch.command;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.HoldReason;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Unpipelined requests are batched within a tick. Each must run once, or its client be closed. */
class CrossClientBatchTest {
    private final List<RespClient> peers = new ArrayList<>();
    private final List<Client> held = new ArrayList<>();
    private LocalServer server;

    @AfterEach
    void stop() {
        peers.forEach(RespClient::close);
        server.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "2"})
    void aWriteThatIsOfferedAgainAsTheInputEndsStillRuns(String threads) throws IOException {
        server = new LocalServer(new ManualTime(), "--io-threads", threads);
        RespClient peer = sendHeld("INCR", "n");

        releaseAll(unused -> peer.halfClose());

        assertThat(peer.read(2)).containsExactly(":1", "closed");
    }

    @Test
    void aFailureAfterOneRequestNeitherRepeatsNorLosesTheOthers() throws IOException {
        server = new LocalServer(new ManualTime());
        RespClient earlier = sendHeld("INCR", "a");
        RespClient failing = sendHeld("GET", "b");
        RespClient later = sendHeld("INCR", "c");

        releaseAll(core -> {
            onStart(core, "get", call -> call.client().close());
            core.clients()
                    .onResetOrClose(client -> {
                        if (client == held.get(1)) {
                            throw new IllegalStateException("a feature fails to forget a client");
                        }
                    });
        });

        assertThat(failing.read(1)).containsExactly("closed");
        assertThat(later.read()).hasToString(":1");
        assertThat(earlier.read()).hasToString(":1");
        assertThat(earlier.call("INCR", "a")).hasToString(":2");
    }

    @Test
    void aCheckThatPostponesABatchedRequestIsAFault() throws IOException {
        server = new LocalServer(new ManualTime());
        sendHeld("GET", "a");
        RespClient postponed = sendHeld("INCR", "n");
        CommandCheck careless = call -> call.client().hold(HoldReason.PAUSED);

        releaseAll(core ->
                onStart(
                        core,
                        "get",
                        unused -> core.dispatcher().addCheck(CheckStage.PAUSE, careless)));

        assertThat(postponed.read(1)).containsExactly("closed");
        server.inside(
                unused -> assertThat(server.log).anyMatch(line -> line.contains("a failure")));
    }

    /** Returns a new peer whose request waits in the server's input. */
    private RespClient sendHeld(String... words) {
        RespClient peer = server.connect();
        peers.add(peer);
        long id = peer.call("CLIENT", "ID").integer();
        server.inside(core -> {
            held.add(requireNonNull(core.clients().withId(id)));
            held.get(held.size() - 1).hold(HoldReason.OUTPUT_FULL);
        });
        peer.send(words);
        Await.poll(
                () -> server.client.call("CLIENT", "LIST", "ID", "" + id).toString(),
                line -> !line.contains("qbuf=0"));
        return peer;
    }

    /** Offers all the requests again in one tick. */
    private void releaseAll(Consumer<CoreServices> before) {
        server.inside(core -> {
            before.accept(core);
            held.forEach(client -> client.release(HoldReason.OUTPUT_FULL));
        });
    }

    private static void onStart(CoreServices core, String command, Consumer<Call> action) {
        core.dispatcher()
                .addListener(
                        new CommandListener() {
                            @Override
                            public void started(Call call) {
                                if (call.command().name().equals(command)) {
                                    action.accept(call);
                                }
                            }
                        });
    }
}
