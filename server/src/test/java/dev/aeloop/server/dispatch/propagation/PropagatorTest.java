package dev.aeloop.server.dispatch.propagation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.storage.keyspace.Keyspace;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PropagatorTest {
    private final ManualTime time = new ManualTime();
    private final Keyspace keyspace =
            new Keyspace(2, new Clock(time), new Random(1), new SipHash(1, 2));
    private final Propagator propagator = new Propagator(keyspace);
    private final RecordingSink sink = new RecordingSink();

    @AfterEach
    void close() {
        keyspace.close();
    }

    @Test
    void onlySeveralCommandsInOneUnitAreWrapped() {
        propagator.attach(sink, PropagationTarget.AOF);
        delete(0, "a");
        delete(0);
        delete(0, "b", "c");
        assertThat(sink.commands())
                .containsExactly("SELECT 0", "DEL a", "MULTI", "DEL b", "DEL c", "EXEC");
    }

    @Test
    void selectComesWhenTheDatabaseChangesOrASinkIsNew() {
        delete(0, "unheard");
        propagator.attach(sink, PropagationTarget.AOF);
        delete(1, "a");
        delete(0, "b");
        var late = new RecordingSink();
        propagator.attach(late, PropagationTarget.AOF);
        delete(0, "c");
        assertThat(sink.commands()).startsWith("SELECT 1", "DEL a", "SELECT 0", "DEL b");
        assertThat(late.commands()).containsExactly("SELECT 0", "DEL c");
    }

    @Test
    void aMutedPropagatorStaysMutedWhateverItsTargets() {
        propagator.attach(sink, PropagationTarget.AOF);
        propagator.setMuted(true);
        propagator.setTargets(Propagator.ALL_TARGETS);
        delete(1, "unheard");
        propagator.setMuted(false);
        delete(1, "a");
        assertThat(sink.commands()).containsExactly("SELECT 1", "DEL a");
    }

    @Test
    void aSinkMayLeaveWhileItIsWrittenTo() {
        propagator.attach(
                new Propagator.Sink() {
                    @Override
                    public void append(byte[] bytes, int length) {
                        propagator.detach(this);
                    }
                },
                PropagationTarget.AOF);
        propagator.attach(sink, PropagationTarget.AOF);
        delete(0, "a");
        assertThat(sink.commands()).containsExactly("SELECT 0", "DEL a");
    }

    @Test
    void aFailingSinkMakesNoOtherHearACommandTwice() {
        Propagator.Sink failing =
                (bytes, length) -> {
                    throw new IllegalStateException();
                };
        propagator.attach(sink, PropagationTarget.AOF);
        propagator.attach(failing, PropagationTarget.AOF);
        assertThatThrownBy(() -> delete(0, "a")).isInstanceOf(IllegalStateException.class);
        propagator.detach(failing);
        delete(0, "b");
        assertThat(sink.commands()).containsExactly("SELECT 0", "DEL a", "DEL b");
    }

    private void delete(int db, String... keys) {
        propagator.beginUnit();
        for (String key : keys) {
            propagator.propagate(keyspace.database(db), "DEL").with(key);
        }
        propagator.endUnit();
    }
}
