package dev.aeloop.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses SERVER =
            new ClassFileImporter()
                    .importUrl(Server.class.getProtectionDomain().getCodeSource().getLocation());

    /** From the bottom up. */
    private static final List<String> LAYERS =
            List.of(
                    "base",
                    "storage",
                    "dispatch",
                    "types",
                    "features",
                    "net",
                    "durability",
                    "host");

    @Test
    void everyClassIsExportedOrInALayer() {
        classes().should().resideInAnyPackage(packagesFrom(0)).check(SERVER);
    }

    @Test
    void aLayerUsesOnlyThoseBelowIt() {
        for (int i = 0; i < LAYERS.size(); i++) {
            noClasses()
                    .that()
                    .resideInAPackage(packagesOf(LAYERS.get(i)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packagesFrom(i + 1))
                    .check(SERVER);
        }
    }

    /** Returns the packages of one layer and of all above it, with the exported one on top. */
    private static String[] packagesFrom(int layer) {
        return Stream.concat(
                        LAYERS.stream().skip(layer).map(ArchitectureTest::packagesOf),
                        Stream.of(Server.class.getPackageName()))
                .toArray(String[]::new);
    }

    private static String packagesOf(String layer) {
        return Server.class.getPackageName() + "." + layer + "..";
    }

    @Test
    void packagesFormNoCycle() {
        // The pattern starts above dev.aeloop.server, so that the root package is a slice too.
        slices().matching("dev.aeloop.(**)").should().beFreeOfCycles().check(SERVER);
    }

    @Test
    void noStaticFieldIsMutable() {
        fields().that().areStatic().should().beFinal().check(SERVER);
    }
}
