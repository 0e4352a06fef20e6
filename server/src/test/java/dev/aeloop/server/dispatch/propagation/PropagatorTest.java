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
    private final Propagator journal = new Propagator(keyspace);
    private final RecordingSink recording = new RecordingSink();

    @AfterEach
    void close() {
        keyspace.close();
    }

    @Test
    void onlySeveralCommandsInOneUnitAreWrapped() {
        journal.attach(recording, PropagationTarget.AOF);
        delete(0, "a");
        delete(0);
        delete(0, "b", "c");
        assertThat(recording.commands())
                .containsExactly("SELECT 0", "DEL a", "MULTI", "DEL b", "DEL c", "EXEC");
    }

    @Test
    void selectComesWhenTheDatabaseChangesOrASinkIsNew() {
        delete(0, "unheard");
        journal.attach(recording, PropagationTarget.AOF);
        delete(1, "a");
        delete(0, "b");
        var late = new RecordingSink();
        journal.attach(late, PropagationTarget.AOF);
        delete(0, "c");
        assertThat(recording.commands()).startsWith("SELECT 1", "DEL a", "SELECT 0", "DEL b");
        assertThat(late.commands()).containsExactly("SELECT 0", "DEL c");
    }

    @Test
    void aMutedJournalStaysSoWhoeverIsAddressed() {
        journal.attach(recording, PropagationTarget.AOF);
        journal.setMuted(true);
        journal.setTargets(Propagator.ALL_TARGETS);
        delete(1, "unheard");
        journal.setMuted(false);
        delete(1, "a");
        assertThat(recording.commands()).containsExactly("SELECT 1", "DEL a");
    }

    @Test
    void aSinkMayLeaveWhileItIsWrittenTo() {
        journal.attach(
                new Propagator.Sink() {
                    @Override
                    public void append(byte[] bytes, int length) {
                        journal.detach(this);
                    }
                },
                PropagationTarget.AOF);
        journal.attach(recording, PropagationTarget.AOF);
        delete(0, "a");
        assertThat(recording.commands()).containsExactly("SELECT 0", "DEL a");
    }

    @Test
    void aFailingSinkMakesNoOtherHearACommandTwice() {
        Propagator.Sink failing =
                (bytes, length) -> {
                    throw new IllegalStateException();
                };
        journal.attach(recording, PropagationTarget.AOF);
        journal.attach(failing, PropagationTarget.AOF);
        assertThatThrownBy(() -> delete(0, "a")).isInstanceOf(IllegalStateException.class);
        journal.detach(failing);
        delete(0, "b");
        assertThat(recording.commands()).containsExactly("SELECT 0", "DEL a", "DEL b");
    }

    private void delete(int db, String... keys) {
        journal.beginUnit();
        for (String key : keys) {
            journal.propagate(keyspace.database(db), "DEL").with(key);
        }
        journal.endUnit();
    }
}
