# The HTML page, in a real browser.
load ../support/common
load ../support/report

setup() {
    common_setup
    need chromium
}

# probe SCRIPT: runs it in r.html after the page's own, and puts what it returns in out.json.
probe() {
    {
        echo '<script>window.errors = []; onerror = (text) => errors.push(text);</script>'
        cat r.html
        echo "<script>const all = (s) => [...document.querySelectorAll(s)];
            const lane = (name) => all('.lane').find((l) => l.firstChild.textContent === name);
            const result = (() => { $1 })();
            document.documentElement.textContent = 'RESULT' + encodeURIComponent(JSON.stringify({errors, ...result}));</script>"
    } >probe.html
    page_dom probe.html | python3 -c "import re, sys, urllib.parse
print(urllib.parse.unquote(re.search('RESULT(%[^<]*)', sys.stdin.read())[1]))" >out.json
    holds '.errors == []'
}

@test "frames, stages and metrics share an axis with the window marked, and respond to the user" {
    build "scene('t.pftrace')"
    "$CBRIDGE" report t.pftrace --window jank -o r.html
    probe "const x = (node) => Number(node.getAttribute('x'));
        const metric = () => lane('gpu.fragment.shaded.rate');
        const out = {names: all('.lane .name').map((n) => n.textContent), fetched: performance.getEntriesByType('resource').length,
            windows: all('.window').map(x), lefts: all('.lane svg').map((s) => s.getBoundingClientRect().left),
            janky: all('.frame.janky').map(x)};
        const svg = metric().querySelector('svg'), box = svg.getBoundingClientRect();
        out.hovered = [0.1, 0.5].map((share) => {
            svg.dispatchEvent(new PointerEvent('pointermove', {clientX: box.left + box.width * share}));
            return metric().lastChild.textContent;
        });
        all('button').find((b) => b.textContent === 'Judged frame').click();
        out.zoomed = all('.frame.janky, .deadline').map((n) => Number(n.getAttribute('x') ?? n.getAttribute('x1')));
        all('input')[0].value = 'STAGES';
        all('input')[0].dispatchEvent(new Event('input'));
        out.shown = all('.lane').filter((l) => l.offsetHeight > 0).length;
        return out;"
    # The axis is 1000 wide: 10 s in the first view, and 6.94 s to 7.09 s in the last.
    holds '.names | contains(["Frames: all apps", "Frames: SurfaceFlinger", "GPU stages: fragment"])' \
        '(.windows | unique == [200]) and (.windows | length) == (.names | length)' '.lefts | unique | length == 1' \
        '.janky == [700] and .fetched == 0' '.hovered == ["100 M/s", "200 M/s"]' \
        '.zoomed | map(round) == [400, 507]' '.shown == 2'
}

@test "names from the trace stay text, and a gap is not drawn as zero" {
    build "name = '</script><img src=x onerror=errors.push(1)><!--'
write('t.pftrace', bounds(4 * S), descriptor({1: name}), [samples(T0 + t * S, {1: 5.0}) for t in (2, 4)])"
    "$CBRIDGE" report t.pftrace --scenario '<img src=y>' -o r.html
    probe "return {images: all('img').length, name: all('.lane .name')[0].textContent,
        start: all('.line')[0].getBBox().x};"
    holds '.images == 0 and (.name | startswith("</script><img"))' '.start | near(500; 2)'
}

@test "a trace with nothing to plot says so" {
    build "write('t.pftrace', bounds(S))"
    "$CBRIDGE" report t.pftrace -o r.html
    probe "return {text: document.getElementById('timeline').innerText};"
    holds '.text | says("no frames, stages or counters")'
}
