package dev.aeloop.server.types.streams;

import static dev.aeloop.server.storage.pages.Pages.NONE;
import static dev.aeloop.server.storage.pages.Pages.ROOT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.pages.TestPages;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class NameTreeTest {
    private static final String[] PREFIXES = {"", "-", "\u00ff", "name", "n".repeat(1000)};

    private final Random random = new Random(1);

    @Test
    void behavesLikeASortedMap() {
        try (var memory = new TestPages(true)) {
            Pages pages = memory.create();
            NameTree tree = newTree(pages);
            NavigableMap<Bytes, Integer> model = new TreeMap<>();
            for (int step = 0; step < 3000; step++) {
                Bytes name =
                        Bytes.of(PREFIXES[random.nextInt(PREFIXES.length)] + random.nextInt(40));
                assertThat(tree.find(name)).isEqualTo(model.getOrDefault(name, NONE));
                if (model.containsKey(name)) {
                    tree.remove(model.remove(name));
                } else {
                    memory.attempt(random, 8, () -> model.put(name, tree.add(name)));
                }
                memory.tidy();
                List<Integer> inOrder = new ArrayList<>();
                tree.inOrder(page -> page).forEach(inOrder::add);
                assertThat(inOrder).isEqualTo(List.copyOf(model.values()));
                assertThat(tree.size()).isEqualTo(model.size());
            }
            model.values().forEach(tree::remove);
            assertThat(pages.isRootAlone()).isTrue();
        }
    }

    /** A tree that lost its balance would overflow the stack. */
    @Test
    void takesManyNamesInOrder() {
        try (var memory = new TestPages(false)) {
            NameTree tree = newTree(memory.create());
            for (int i = 100_000; i < 130_000; i++) {
                tree.add(Bytes.of("c" + i));
            }
            assertThat(tree.inOrder(page -> page)).hasSize(30_000);
        }
    }

    private static NameTree newTree(Pages pages) {
        pages.memory().zero(pages.resize(ROOT, NameTree.ANCHOR_BYTES), NameTree.ANCHOR_BYTES);
        return new NameTree(pages, ROOT, 0, NameTree.PAYLOAD);
    }
}
