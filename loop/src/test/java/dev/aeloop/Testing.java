package dev.aeloop;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Shorthands that Java 17 lacks. */
public final class Testing {
    private Testing() {}

    public static <T> T resultOf(CompletableFuture<T> future) {
        assertThat(future).isCompleted();
        return future.getNow(null);
    }

    public static Throwable failureOf(CompletableFuture<?> future) {
        assertThat(future).isCompletedExceptionally().isNotCancelled();
        Throwable failure = future.handle((result, thrown) -> thrown).getNow(null);
        return failure instanceof CompletionException ? failure.getCause() : failure;
    }

    public static InetAddress literal(String address) {
        try {
            return InetAddress.getByName(address);
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Thread startDaemon(Runnable body) {
        var thread = new Thread(body);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
