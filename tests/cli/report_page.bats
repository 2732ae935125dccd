# The HTML page, in a real browser. tests/support/scenes.py describes the synthetic scene.
load ../support/common
load ../support/report

setup() {
    common_setup
    need chromium chromedriver
}

# browse ARGUMENTS: runs the Python on standard input, with r.html open in Browser(ARGUMENTS).
browse() {
    python3 -c "import sys
from browser import *

def svg(name):
    return f'.lane svg[aria-label^=\"{name}\"]'

def read(name):
    return page.texts(svg(name) + ' + .reading span')

def view():
    '''The range in the address, in ms, once a gesture has come to rest.'''
    page.run('return new Promise((done) => setTimeout(done, 150))')
    text = page.run('return new URLSearchParams(location.hash.slice(1)).get(\"ms\")')
    return text and [float(end) for end in text.split('..')]

def near(found, wanted, within):
    assert found and all(abs(a - b) <= within for a, b in zip(found, wanted)), found

def each(selector, attribute):
    return page.run('return [...document.querySelectorAll(arguments[0])].map((n) => Number(n.getAttribute(arguments[1])))',
                    selector, attribute)

RATE = 'gpu.fragment.shaded.rate'
with Browser($1) as page:
    page.open('r.html')
    exec(sys.stdin.read())"
}

@test "tracks share an axis that zooms by drag, wheel, double click, keys and a janky frame's row" {
    build "scene('t.pftrace')"
    "$CBRIDGE" report t.pftrace --window jank -o r.html
    browse "" <<'END'
names = page.texts('.lane .name')
assert {'Frames: all apps', 'Frames: SurfaceFlinger', 'GPU stages: fragment', RATE} <= set(names)
assert page.run('return performance.getEntriesByType("resource").length') == 0
# The axis is 1000 wide, for 10 s.
assert each('.window', 'x') == [200] * len(names) and each('.frame.janky', 'x') == [700]
for across, value in (0.1, '100 M/s'), (0.5, '200 M/s'):
    page.hover(page.point(svg(RATE), across))
    assert read(RATE)[0] == value

page.drag((page.point(svg(RATE), 0.6), page.point(svg(RATE), 0.8)))
near(view(), (6000, 8000), 20)
near(each('.frame.janky', 'x'), [500], 15)
page.tap(page.point(svg(RATE)), times=2)
near(view(), (6750, 7250), 25)
page.type('0')
assert view() is None
page.wheel(page.point(svg(RATE), 0.2), -300)
near(view(), (1000, 6000), 20)
page.type('0')
page.hover(page.point('h1'))
page.type('wd')
near(view(), (3750, 8750), 0)

page.tap(page.point('tr.link td:last-child'))
near(view(), (6940, 7090), 0)
assert read('Frames: all')[0] == '30 ms, janky'
assert page.run('return Math.abs(document.getElementById("timeline").getBoundingClientRect().top)') < 50
for link in page.run('return location.hash'), '#frame':
    page.open('r.html' + link)
    near(each('.frame.janky', 'x') + each('.deadline', 'x1')[:1], (400, 506.7), 0.1)
    assert page.texts('[aria-pressed=true]') == ['Judged frame']
page.open('r.html#ms=nonsense..5')
assert page.texts('[aria-pressed=true]') == ['Whole trace']
END
}

@test "on a phone, a touch gives values, a pinch zooms, and names are whole" {
    build "scene('t.pftrace', counters={FRAGMENTS: (1e8, 2e8), READS: 1e9})"
    "$CBRIDGE" report t.pftrace -o r.html
    browse "390, 720, touch=True" <<'END'
assert page.run('return document.documentElement.scrollWidth') == 390
assert page.run('''return [...document.querySelectorAll('.name')].every((n) => n.scrollWidth <= n.clientWidth)''')
page.tap(page.point(svg(RATE), 0.1))
assert read(RATE)[0] == '100 M/s' and read('gpu.memory.read')[0] == '1 GB/s'
at = [page.point(svg(RATE), across) for across in (0.1, 0.4, 0.6, 0.9)]
page.drag((at[1], at[0]), (at[2], at[3]))
start, end = view()
assert abs(end - start - 2500) < 100 and start < 5000 < end
page.drag((at[2], at[1]))
near(view(), (start + 500, end + 500), 50)
END
}

@test "a frame is read with its own process and deadline" {
    # The second frame starts as the first ends, and is due 16 ms later.
    build "write('t.pftrace', bounds(S), processes(), app_frame(1, T0 + 490 * MS, 9990000, pid=OTHER),
    app_frame(2, T0 + 500 * MS, 30 * MS, APP_MISSED), app_frame(3, T0 + 530 * MS, 20 * MS, APP_MISSED, pid=OTHER))"
    "$CBRIDGE" report t.pftrace --window jank -o r.html
    browse "" <<'END'
page.open('r.html#ms=480..580')
near(each('.deadline', 'x1'), [360], 0.01)
page.hover(page.point(svg('Frames'), 0.205))
assert read('Frames') == ['30 ms, janky', 'com.example.app, ended 14 ms after its deadline']
page.hover(page.point(svg('Frames'), 0.505))
assert read('Frames') == ['20 ms, janky', 'com.other, ended 4 ms after its deadline']
near(each('.deadline', 'x1'), [660], 0.01)
page.hover(page.point(svg('Frames'), 0.72))
assert read('Frames')[0] == 'no frame'
END
}

@test "a value says what it is a mean of, and the filter takes any word and subsystems" {
    build "scene('t.pftrace', ftrace([(T0 + t * MS, 0, 332, {1: 0, 2: khz}) for t, khz in ((0, 0), (5002, 434000), (5003, 0), (6000, 434000))]),
    rails([(T0 + t * S, 1000 * t, 5000 * t) for t in range(11)], (('S2S', 'GPU'), ('S9', 'Display'))), celsius=40)"
    "$CBRIDGE" report t.pftrace -o r.html
    browse "" <<'END'
page.open('r.html#ms=4990..5020')
page.hover(page.point(svg(RATE)))
assert read('gpu.clock') == ['0 Hz to 434 MHz', '43.4 MHz is the mean of 10 ms']
assert read('Rail: S2S') == ['1 mW', 'mean of a 1000 ms sample']
assert read(RATE) == ['200 M/s', 'mean of 10 ms'] and read('skin') == ['40 °C', '']
page.open('r.html')
page.hover(page.point(svg(RATE), 0.7))
assert read('gpu.clock') == ['434 MHz', '']

page.tap(page.point('input'))
page.type('Power')
assert sorted(page.texts('.name')) == ['Rail: S2S (GPU)', 'Rail: S9 (Display)'] and view() is None
page.open('r.html' + page.run('return location.hash'))
assert len(page.texts('.name')) == 2
page.open('r.html#filter=gpu+dsp')
names = page.texts('.name')
assert {'Rail: S2S (GPU)', RATE} <= set(names) and not {'Rail: S9 (Display)', 'skin'} & set(names)
END
}

@test "a steady game is drawn flat, until a zoom shows each frame's burst" {
    "$ROOT/examples/demo" "$CBRIDGE" demo
    "$CBRIDGE" report demo/capture.pftrace -o r.html
    browse "" <<'END'
def busy(start, end):
    for i in range(12):
        page.hover(page.point(svg('GPU stages: all'), start + (end - start) * i / 12))
        yield float(read('GPU stages: all')[0].split()[0])

# From 3.6 s to 4.8 s, every frame takes the GPU about 7 ms of 16.7.
assert all(36 < value < 46 for value in busy(0.45, 0.6))
assert read('GPU stages: all')[1] == 'mean of 66.67 ms'
page.open('r.html#ms=4000..4200')
values = list(busy(0.05, 0.95))
assert max(values) - min(values) > 40, values
END
}

@test "names from the trace stay text, a gap is not drawn as zero, and an empty trace says so" {
    build "name = '</script><img src=x onerror=alert(1)><!--'
write('t.pftrace', bounds(4 * S), descriptor({1: name}), [samples(T0 + t * S, {1: 5.0}) for t in (2, 4)])
write('empty.pftrace', bounds(S))"
    "$CBRIDGE" report t.pftrace --scenario '<img src=y>' -o r.html
    "$CBRIDGE" report empty.pftrace -o empty.html
    browse "" <<'END'
assert page.run('return document.images.length') == 0 and page.texts('.name')[0].startswith('</script><img')
near([page.run('return document.querySelector(".line").getBBox().x')], [500], 2)
page.open('empty.html')
assert 'no frames, stages or counters' in page.texts('#timeline')[0]
END
}
