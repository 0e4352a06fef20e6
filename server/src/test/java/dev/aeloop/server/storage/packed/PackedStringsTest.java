package dev.aeloop.server.storage.packed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PackedStringsTest {
    private final Random random = new Random(1);
    private final List<Bytes> model = new ArrayList<>();
    private PackedStrings packed = new PackedStrings();

    @Test
    void behavesAsAList() {
        for (int step = 0; step < 5_000; step++) {
            edit();
            check();
        }
    }

    @Test
    void findsOnlyTheFirstOfEachPair() {
        packed.insert(0, Bytes.of("a"), Bytes.of("b"));
        assertThat(packed.find(Bytes.of("b"), 2)).isEqualTo(PackedStrings.NOT_FOUND);
        packed.insert(packed.end(), Bytes.of("b"), Bytes.of("c"));
        assertThat(packed.find(Bytes.of("b"), 2)).isEqualTo(packed.seek(2));
    }

    @Test
    void givesMemoryBack() {
        for (int i = 0; i < 1000; i++) {
            packed.append(Bytes.of("item"));
        }
        packed.remove(0, 999);
        assertThat(packed.capacityBytes()).isLessThan(32);
    }

    private void edit() {
        int size = model.size();
        int index = random.nextBoolean() ? random.nextInt(size + 1) : size * random.nextInt(2);
        int position = packed.seek(index);
        Bytes item = item();
        switch (random.nextInt(6)) {
            case 0, 1 -> {
                packed.insert(position, item);
                model.add(index, item);
            }
            case 2 -> {
                Bytes second = item();
                packed.insert(position, item, second);
                model.addAll(index, List.of(item, second));
            }
            case 3 -> {
                if (index < size) {
                    packed.replace(position, item);
                    model.set(index, item);
                }
            }
            case 4 -> {
                int items = random.nextInt(size - index + 1);
                packed.remove(position, items);
                model.subList(index, index + items).clear();
            }
            default -> packed = random.nextInt(20) == 0 ? packed.copy() : packed;
        }
    }

    private Bytes item() {
        var bytes = new byte[random.nextInt(4) + (random.nextInt(8) == 0 ? 253 : 0)];
        random.nextBytes(bytes);
        return Bytes.of(bytes);
    }

    private void check() {
        assertThat(packed.count()).isEqualTo(model.size());
        int position = 0;
        for (Bytes item : model) {
            assertThat(packed.read(position, new Bytes())).isEqualTo(item);
            assertThat(packed.find(item, 1)).isEqualTo(packed.seek(model.indexOf(item)));
            assertThat(packed.previous(packed.next(position))).isEqualTo(position);
            position = packed.next(position);
        }
        assertThat(position).isEqualTo(packed.end());
    }
}
