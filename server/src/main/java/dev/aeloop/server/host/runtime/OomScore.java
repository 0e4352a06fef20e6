package dev.aeloop.server.host.runtime;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.dispatch.services.CoreServices;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** Tells Linux's OOM killer how readily to choose this process, as {@code oom-score-adj} asks. */
final class OomScore {
    private static final Path FILE = Path.of("/proc/self/oom_score_adj");
    private static final int LIMIT = 1000;

    private final Config config;
    private final Log log;

    /** The score that the process had before the first change; null while it is unchanged. */
    private @Nullable Integer original;

    private boolean replica;

    private OomScore(Config config, Log log) {
        this.config = config;
        this.log = log;
    }

    /** Sets the score, and keeps it in step with the settings and with the server's role. */
    static void install(CoreServices core) {
        if (!System.getProperty("os.name").equals("Linux")) {
            return;
        }
        var score = new OomScore(core.config(), core.log());
        Runnable listener = score::applyOrRefuse;
        core.config().onChange(Settings.OOM_SCORE_ADJ, listener);
        core.config().onChange(Settings.OOM_SCORE_ADJ_VALUES, listener);
        core.cron().everyCycle("the OOM score", score::followRole);
        score.apply();
    }

    private void followRole() {
        if (replica != config.get(Settings.REPLICAOF).isPresent()) {
            apply();
        }
    }

    private void applyOrRefuse() {
        if (!apply()) {
            throw new ConfigException("Failed to set current oom_score_adj. Check server logs.");
        }
    }

    /**
     * Returns false, having logged why, if Linux refuses: lowering the score needs
     * CAP_SYS_RESOURCE.
     */
    private boolean apply() {
        replica = config.get(Settings.REPLICAOF).isPresent();
        String mode = config.get(Settings.OOM_SCORE_ADJ);
        try {
            if (!mode.equals("no")) {
                if (original == null) {
                    original = Integer.valueOf(Files.readString(FILE).strip());
                }
                String value = config.get(Settings.OOM_SCORE_ADJ_VALUES).get(replica ? 1 : 0);
                write(Integer.parseInt(value) + (mode.equals("absolute") ? 0 : original));
            } else if (original != null) {
                write(original);
                original = null;
            }
            return true;
        } catch (IOException e) {
            log.warning("Cannot write " + FILE + ": " + ConfigException.reason(e));
            return false;
        }
    }

    private static void write(int score) throws IOException {
        int allowed = Math.max(-LIMIT, Math.min(score, LIMIT));
        Files.writeString(FILE, allowed + "\n", StandardOpenOption.WRITE);
    }
}
