# The real libusb, on devices that umockdev makes up.
load lab

setup() {
    lab_setup
    adb start-server 3>&- 2>/dev/null
}

# attach PORT VENDOR_ID CLASS_SUBCLASS_PROTOCOL: a device with one interface and no endpoints.
attach() {
    local device=1201000200000040${2:2:2}${2:0:2}e74e000100000001
    local descriptors=${device}0902120001010080fa0904000000${3}00
    cat >>usb <<DEVICE
P: /devices/usb1/1-$1
N: bus/usb/001/00$1=${descriptors^^}
E: SUBSYSTEM=usb
E: DEVTYPE=usb_device
E: DEVNAME=/dev/bus/usb/001/00$1
A: busnum=1\n
A: devnum=$1\n
A: speed=480\n
A: bConfigurationValue=1\n
H: descriptors=${descriptors^^}

DEVICE
}

@test "a phone without the ADB interface has USB debugging off" {
    attach 4 18d1 060101
    run -1 --separate-stderr cbridge probe
    contains "$stderr" "USB debugging off: the Google device 18d1:4ee7 at usb:1-4"
    contains "$stderr" "Developer options"
}

@test "a phone that cannot be opened needs a udev rule for its vendor" {
    attach 4 04e8 ff4201
    # shellcheck disable=SC2016 # for the inner shell
    run -1 --separate-stderr umockdev-run --device usb -- sh -c '
        chmod 0 "$UMOCKDEV_DIR/dev/bus/usb/001/004"
        exec setpriv --bounding-set -dac_override --inh-caps -all "$CBRIDGE" probe'
    contains "$stderr" "no USB permission"
    contains "$stderr" 'ATTR{idVendor}=="04e8"'
}

@test "doctor names each phone that adb lacks, and no other device" {
    attach 2 abcd ff4201
    attach 3 18d1 ff4203
    attach 4 04e8 080650 # a phone maker's disk
    attach 5 04a9 060101 # a camera
    run -1 --separate-stderr cbridge doctor
    contains "$output" "not listed: the Android device abcd:4ee7 at usb:1-2"
    contains "$output" "bootloader: the Google device 18d1:4ee7 at usb:1-3"
    lacks "$output" "usb:1-4"
    lacks "$output" "usb:1-5"
}

@test "no interface can be claimed" {
    run -0 nm -D "$CBRIDGE"
    contains "$output" libusb_open
    lacks "$output" libusb_claim_interface
}
