package dev.aeloop.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Scanner;

/** Answers each line of standard input with the bytes that one thread has allocated so far. */
final class AllocationReports {
    private AllocationReports() {}

    /** Reports on the calling thread, from another one. */
    static void start() {
        var input = new Scanner(System.in, UTF_8);
        long subject = Thread.currentThread().getId();
        ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
        Runnable reporter =
                () -> {
                    while (input.hasNextLine()) {
                        input.nextLine();
                        System.out.println(threads.getThreadAllocatedBytes(subject));
                    }
                };
        var thread = new Thread(reporter);
        thread.setDaemon(true);
        thread.start();
    }
}
