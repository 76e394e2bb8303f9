import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Prints "ready" once it has threads that wait for ever, but not for each other. After a line of
 * input four more deadlock, on two monitors and two locks, while the main thread makes garbage.
 */
public class Stuck {
    private static volatile Object garbage;

    interface Work {
        void run() throws Exception;
    }

    static void start(String name, Work work) {
        new Thread(() -> {
            try {
                work.run();
            } catch (Exception problem) {
                throw new IllegalStateException(problem);
            }
        }, name).start();
    }

    static void withMonitor(Object monitor, Work work) throws Exception {
        synchronized (monitor) {
            work.run();
        }
    }

    static void withLock(Lock lock, Work work) throws Exception {
        lock.lock();
        work.run();
    }

    static void holding(Object lock, Work work) throws Exception {
        if (lock instanceof Lock)
            withLock((Lock) lock, work);
        else
            withMonitor(lock, work);
    }

    static void startPatientThreads() {
        ((ThreadPoolExecutor) Executors.newFixedThreadPool(20)).prestartAllCoreThreads();
        for (Object lock : new Object[] {new Object(), new ReentrantLock()})
            for (int i = 0; i < 3; i++)
                start("queued", () -> holding(lock, new CountDownLatch(1)::await));
        Object signal = new Object();
        start("waiting", () -> holding(signal, signal::wait));
        // These two make a cycle, but one of them will give up.
        Lock first = new ReentrantLock(), second = new ReentrantLock();
        Phaser held = new Phaser(2);
        start("timed", () -> holding(first, () -> {
            held.arriveAndAwaitAdvance();
            second.tryLock(1, TimeUnit.HOURS);
        }));
        start("untimed", () -> holding(second, () -> {
            held.arriveAndAwaitAdvance();
            first.lock();
        }));
    }

    public static void main(String[] words) throws Exception {
        startPatientThreads();
        System.out.println("ready");
        System.in.read();
        Object[] ring = {new Object(), new Object(), new ReentrantLock(),
                         new ReentrantReadWriteLock().writeLock()};
        Phaser held = new Phaser(ring.length);
        for (int i = 0; i < ring.length; i++) {
            Object own = ring[i], next = ring[(i + 1) % ring.length];
            start("teller-of-the-bank-" + "a\u00e9\u6f22z".charAt(i), () -> holding(own, () -> {
                held.arriveAndAwaitAdvance();
                holding(next, () -> {});
            }));
        }
        for (;; Thread.sleep(10))
            garbage = new byte[200_000];
    }
}
