// Works in `inner`, which `outer` calls.
public class RuntimeWork {
  static long inner(long count) {
    long sum = 0;
    for (long i = 0; i < count; ++i) sum = (sum * 31 + i) % 1000003;
    return sum;
  }

  static long outer() {
    return inner(1000);
  }

  public static void main(String[] arguments) {
    long sum = 0;
    for (int i = 0; i < 60000; ++i) sum += outer();
    System.out.println(sum);
  }
}
