package dev.aeloop.server.types.geo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

/** A search reads only a few cells, and must find the same places as a full scan. */
class GeoSearchTest {
    private static final int PLACES = 300;
    private static final double METERS_PER_DEGREE = Math.toRadians(GeoPoint.EARTH_RADIUS_METERS);

    private final SplittableRandom random = new SplittableRandom(1);

    @Test
    void findsWhatBruteForceFindsAtEveryScaleAndEdge() throws IOException {
        int found = 0;
        try (var server = new LocalServer(new ManualTime())) {
            for (int round = 0; round < 150; round++) {
                var spot =
                        new GeoPoint(
                                coordinate(GeoPoint.MAX_LONGITUDE),
                                coordinate(GeoPoint.MAX_LATITUDE));
                double degrees = Math.pow(10, random.nextDouble(-5, 2.5));
                Map<String, GeoPoint> places = scatter(server.client, spot, degrees);
                for (int i = 0; i < 10; i++) {
                    found += checkSearch(server.client, places, near(spot, degrees), degrees);
                }
            }
        }
        assertThat(found).as("places found in all").isGreaterThan(50_000);
    }

    @Test
    void theDestinationAmongTheKeysIsTheOneThatIsWritten() throws IOException {
        try (var server = new LocalServer(new ManualTime())) {
            String request = "COMMAND GETKEYS GEORADIUS g 0 0 1 km STORE a STOREDIST b STORE c";
            assertThat(server.client.call(request.split(" ")).texts()).containsExactly("g", "c");
        }
    }

    @Test
    void aStoreTooLargeForAListpackKeepsTheSignOfZero() throws IOException {
        try (var server = new LocalServer(new ManualTime())) {
            RespClient client = server.client;
            for (int i = 1; i <= PLACES; i++) {
                client.call("ZADD", "g", "" + i, "p" + i);
            }
            client.call("ZADD", "g", "-0", "corner");
            String store = "GEOSEARCHSTORE near g FROMMEMBER corner BYRADIUS 1 km";

            assertThat(client.call(store.split(" ")).integer()).isEqualTo(PLACES + 1);
            assertThat(client.call("ZRANGE", "near", "0", "0", "WITHSCORES").texts())
                    .containsExactly("corner", "-0");
            assertThat(client.call((store + " COUNT 5").split(" ")).integer()).isEqualTo(5);
            assertThat(client.call("ZRANGE", "near", "0", "0", "WITHSCORES").texts())
                    .containsExactly("corner", "0");
        }
    }

    private Map<String, GeoPoint> scatter(RespClient client, GeoPoint spot, double degrees) {
        Map<String, GeoPoint> places = new HashMap<>();
        List<String> words = new ArrayList<>(List.of("GEOADD", "g"));
        for (int i = 0; i < PLACES; i++) {
            GeoPoint point = near(spot, degrees);
            words.addAll(List.of("" + point.longitude(), "" + point.latitude(), "p" + i));
            places.put("p" + i, Geohash.point(Geohash.score(point)));
        }
        client.call("DEL", "g");
        assertThat(client.call(words.toArray(String[]::new)).integer()).isEqualTo(PLACES);
        return places;
    }

    private int checkSearch(
            RespClient client, Map<String, GeoPoint> places, GeoPoint center, double degrees) {
        double width = random.nextDouble(2 * degrees * METERS_PER_DEGREE);
        double height = random.nextDouble(2 * degrees * METERS_PER_DEGREE);
        boolean isBox = random.nextBoolean();
        Predicate<GeoPoint> inside =
                isBox
                        ? point ->
                                meters(point, new GeoPoint(center.longitude(), point.latitude()))
                                                <= width / 2
                                        && meters(
                                                        point,
                                                        new GeoPoint(
                                                                point.longitude(),
                                                                center.latitude()))
                                                <= height / 2
                        : point -> meters(center, point) <= width;
        String request =
                "GEOSEARCH g FROMLONLAT %s %s %s m ASC"
                        .formatted(
                                center.longitude(),
                                center.latitude(),
                                isBox ? "BYBOX " + width + " " + height : "BYRADIUS " + width);
        List<String> expected =
                places.keySet().stream()
                        .filter(name -> inside.test(places.get(name)))
                        .sorted()
                        .toList();
        List<String> found = client.call(request.split(" ")).texts();
        assertThat(found.stream().sorted().toList()).as(request).isEqualTo(expected);
        assertThat(found.stream().map(name -> center.metersTo(places.get(name))).toList())
                .isSorted();
        return found.size();
    }

    /** Measures by the angle between two vectors, which is not the server's formula. */
    private static double meters(GeoPoint from, GeoPoint to) {
        double[] a = vector(from);
        double[] b = vector(to);
        double apart = Math.hypot(Math.hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
        double together = Math.hypot(Math.hypot(a[0] + b[0], a[1] + b[1]), a[2] + b[2]);
        return 2 * Math.atan2(apart, together) * GeoPoint.EARTH_RADIUS_METERS;
    }

    private static double[] vector(GeoPoint point) {
        double east = Math.toRadians(point.longitude());
        double north = Math.toRadians(point.latitude());
        return new double[] {
            Math.cos(north) * Math.cos(east), Math.cos(north) * Math.sin(east), Math.sin(north)
        };
    }

    /** Favors the edges and the middle of the map, where the largest cells meet. */
    private double coordinate(double limit) {
        return random.nextBoolean()
                ? random.nextDouble(-limit, limit)
                : random.nextInt(-1, 2) * limit;
    }

    /** Some points past the date line wrap around, and some stay on it. */
    private GeoPoint near(GeoPoint spot, double degrees) {
        double longitude = spot.longitude() + random.nextDouble(-degrees, degrees);
        double latitude = spot.latitude() + random.nextDouble(-degrees, degrees);
        return new GeoPoint(
                random.nextInt(10) == 0
                        ? Arithmetic.clamp(
                                longitude, -GeoPoint.MAX_LONGITUDE, GeoPoint.MAX_LONGITUDE)
                        : Math.IEEEremainder(longitude, 2 * GeoPoint.MAX_LONGITUDE),
                Arithmetic.clamp(latitude, -GeoPoint.MAX_LATITUDE, GeoPoint.MAX_LATITUDE));
    }
}
