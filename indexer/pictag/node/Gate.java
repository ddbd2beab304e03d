package pictag;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.opensearch.Version;
import org.opensearch.cluster.node.DiscoveryNode;
import org.opensearch.common.hash.MessageDigests;
import org.opensearch.common.network.NetworkService;
import org.opensearch.common.settings.ClusterSettings;
import org.opensearch.common.settings.Settings;
import org.opensearch.common.util.BigArrays;
import org.opensearch.common.util.PageCacheRecycler;
import org.opensearch.common.util.concurrent.ThreadContext;
import org.opensearch.core.action.ActionListener;
import org.opensearch.core.common.io.stream.NamedWriteableRegistry;
import org.opensearch.core.indices.breaker.CircuitBreakerService;
import org.opensearch.core.rest.RestStatus;
import org.opensearch.core.xcontent.NamedXContentRegistry;
import org.opensearch.http.HttpServerTransport;
import org.opensearch.http.HttpServerTransport.Dispatcher;
import org.opensearch.http.netty4.Netty4HttpServerTransport;
import org.opensearch.rest.BytesRestResponse;
import org.opensearch.rest.RestChannel;
import org.opensearch.rest.RestRequest;
import org.opensearch.secure_sm.AccessController;
import org.opensearch.telemetry.tracing.Tracer;
import org.opensearch.threadpool.ThreadPool;
import org.opensearch.transport.Netty4ModulePlugin;
import org.opensearch.transport.SharedGroupFactory;
import org.opensearch.transport.TcpChannel;
import org.opensearch.transport.TcpServerChannel;
import org.opensearch.transport.TcpTransport;
import org.opensearch.transport.Transport;

/**
 * OpenSearch's network module, with one more `http.type` and one more `transport.type`, both called "pictag".
 *
 * A node that is set to them does not start without this class, so it is never open by accident. An ordinary
 * plugin could wrap only the handlers, and would leave unknown paths, OPTIONS and malformed requests unchecked.
 */
public class Gate extends Netty4ModulePlugin {
    private static final String TYPE = "pictag";

    @Override
    public Map<String, Supplier<HttpServerTransport>> getHttpTransports(
            Settings settings, ThreadPool threads, BigArrays arrays, PageCacheRecycler pages,
            CircuitBreakerService breakers, NamedXContentRegistry registry, NetworkService network,
            Dispatcher dispatcher, ClusterSettings cluster, Tracer tracer) {
        var types = new HashMap<>(super.getHttpTransports(
                settings, threads, arrays, pages, breakers, registry, network, dispatcher, cluster, tracer));
        var signed = new Signed(dispatcher, List.of(System.getProperty("pictag.digests", "").split(",")));
        var loops = new SharedGroupFactory(settings);
        types.put(TYPE, () -> new Netty4HttpServerTransport(
                settings, network, arrays, threads, registry, signed, cluster, loops, tracer) {
            // On Windows a selector connects to itself. This module may do that, but the server's own jars
            // lose that right when their path has letters beyond ASCII, so they are left out of the check.
            @Override
            protected void doStart() {
                AccessController.doPrivileged(super::doStart);
            }
        });
        return types;
    }

    @Override
    public Map<String, Supplier<Transport>> getTransports(
            Settings settings, ThreadPool threads, PageCacheRecycler pages, CircuitBreakerService breakers,
            NamedWriteableRegistry registry, NetworkService network, Tracer tracer) {
        var types = new HashMap<>(super.getTransports(settings, threads, pages, breakers, registry, network, tracer));
        // A single node calls itself directly, so the binary protocol needs no socket.
        types.put(TYPE, () -> new TcpTransport(
                settings, Version.CURRENT, threads, pages, breakers, registry, network, tracer) {
            @Override
            protected void doStart() {
                profileSettings.forEach(this::bindServer);
            }

            @Override
            protected TcpServerChannel bind(String profile, InetSocketAddress address) {
                return new Unbound(address);
            }

            @Override
            protected TcpChannel initiateChannel(DiscoveryNode node) throws IOException {
                throw new IOException("The local node connects to no other.");
            }

            @Override
            protected void stopInternal() {}
        });
        return types;
    }

    /** Passes on the requests whose Authorization header has one of these SHA-256 digests. */
    private record Signed(Dispatcher next, List<String> digests) implements Dispatcher {
        private static final String REFUSAL = """
                {"status": 401, "error": {"type": "security_exception", "reason": \
                "This node needs its secret. `pictag engine url` prints the address with it."}}
                """;

        @Override
        public void dispatchRequest(RestRequest request, RestChannel channel, ThreadContext context) {
            if (admit(channel)) next.dispatchRequest(request, channel, context);
        }

        @Override
        public void dispatchBadRequest(RestChannel channel, ThreadContext context, Throwable cause) {
            if (admit(channel)) next.dispatchBadRequest(channel, context, cause);
        }

        private boolean admit(RestChannel channel) {
            String header = channel.request().header("Authorization");
            MessageDigest sha256 = MessageDigests.sha256();
            if (header != null && digests.contains(HexFormat.of().formatHex(sha256.digest(header.getBytes(UTF_8))))) {
                return true;
            }
            // With a WWW-Authenticate challenge, a browser would keep the secret and send it for any page.
            channel.sendResponse(new BytesRestResponse(RestStatus.UNAUTHORIZED, "application/json", REFUSAL));
            return false;
        }
    }

    private record Unbound(InetSocketAddress getLocalAddress) implements TcpServerChannel {
        @Override
        public void close() {}

        @Override
        public void addCloseListener(ActionListener<Void> listener) {
            listener.onResponse(null);
        }

        @Override
        public boolean isOpen() {
            return false;
        }
    }
}
