package dev.aeloop.server.features.admin;

import dev.aeloop.EventLoop;
import dev.aeloop.Timer;
import dev.aeloop.server.dispatch.pause.ClientPause;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** CLIENT PAUSE: a standstill that ends by itself. */
public final class TimedPause {

    private final EventLoop loop;
    private final ClientPause standstill;
    private @Nullable Timer timer;
    private long endMillis; // By the loop's clock, since the date may jump.

    public TimedPause(EventLoop loop, ClientPause standstill) {
        this.loop = loop;
        this.standstill = standstill;
    }

    /** Of two pauses, the later end and the wider reach hold. */
    void begin(long millis, boolean ofEverything) {
        long nowMillis = TimeUnit.NANOSECONDS.toMillis(loop.nanoTime());
        if (timer == null || nowMillis + millis > endMillis) {
            cancelTimer();
            endMillis = nowMillis + millis;
            timer = loop.after(Duration.ofMillis(millis), this::end);
        }
        standstill.begin();
        if (ofEverything) {
            standstill.pauseAll();
        }
    }

    void end() {
        cancelTimer();
        standstill.end();
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }
}
