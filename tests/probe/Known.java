/** Prints "ready" once warm, then spins for the given seconds in main, outer, middle and inner. */
public class Known {
    private static final long WARM_UP_NANOS = 500_000_000L;
    private static volatile long result;

    static long inner(long value) {
        for (int i = 0; i < 200; i++)
            value = value * 6364136223846793005L + (value >>> 29) + i;
        return value;
    }

    static long middle(long value) {
        for (int i = 0; i < 10; i++)
            value = inner(value);
        return value;
    }

    static long outer(long value) {
        for (int i = 0; i < 10; i++)
            value = middle(value);
        return value;
    }

    public static void main(String[] words) {
        long duration = (long) (Double.parseDouble(words[0]) * 1e9);
        for (long start = System.nanoTime(); System.nanoTime() - start < WARM_UP_NANOS;)
            result = outer(result);
        System.out.println("ready");
        for (long start = System.nanoTime(); System.nanoTime() - start < duration;)
            result = outer(result);
    }
}
