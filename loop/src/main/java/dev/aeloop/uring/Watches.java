package dev.aeloop.uring;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every descriptor's {@link Watch}, and a list of those that the next poll has to look at. */
final class Watches {
    final ArrayDeque<Watch> listed = new ArrayDeque<>();
    private @Nullable Watch[] byDescriptor = new Watch[0];
    private int lastSerial;

    /** Returns a serial number that is not 0, and that no request in flight has. */
    int nextSerial() {
        lastSerial = lastSerial % Tag.MAX_SERIAL + 1;
        return lastSerial;
    }

    Stream<Watch> all() {
        return Arrays.stream(byDescriptor).filter(Objects::nonNull);
    }

    int capacity() {
        return byDescriptor.length;
    }

    @Nullable Watch find(int descriptor) {
        return descriptor < byDescriptor.length ? byDescriptor[descriptor] : null;
    }

    Watch of(int descriptor) {
        Watch watch = find(descriptor);
        if (watch == null) {
            if (descriptor >= byDescriptor.length) {
                byDescriptor =
                        Arrays.copyOf(
                                byDescriptor, Math.max(descriptor + 1, 2 * byDescriptor.length));
            }
            watch = new Watch(descriptor, nextSerial());
            byDescriptor[descriptor] = watch;
        }
        return watch;
    }

    void remove(Watch watch) {
        byDescriptor[watch.descriptor] = null;
    }

    void list(Watch watch) {
        if (!watch.listed) {
            watch.listed = true;
            listed.add(watch);
        }
    }
}
