package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Tells several observers, in the order in which they were added. */
final class Observers implements KeyObserver {
    // Replaced and never changed, so that an observer may leave while it is being told.
    private KeyObserver[] all = {};

    void add(KeyObserver observer) {
        if (!List.of(all).contains(observer)) {
            all = Arrays.copyOf(all, all.length + 1);
            all[all.length - 1] = observer;
        }
    }

    void remove(KeyObserver observer) {
        List<KeyObserver> rest = new ArrayList<>(List.of(all));
        rest.remove(observer);
        all = rest.toArray(new KeyObserver[0]);
    }

    @Override
    public void added(Database db, Bytes key) {
        for (KeyObserver observer : all) {
            observer.added(db, key);
        }
    }

    @Override
    public void changed(Database db, Bytes key, KeyEvent event) {
        for (KeyObserver observer : all) {
            observer.changed(db, key, event);
        }
    }

    @Override
    public void missed(Database db, Bytes key) {
        for (KeyObserver observer : all) {
            observer.missed(db, key);
        }
    }

    @Override
    public void beforeFlush(Database db) {
        for (KeyObserver observer : all) {
            observer.beforeFlush(db);
        }
    }

    @Override
    public void swapped(Database first, Database second) {
        for (KeyObserver observer : all) {
            observer.swapped(first, second);
        }
    }
}
