# awk -f compare.awk PINNED NOW: prints how the headers' facts differ from the pinned ones.

function fault(message) {
    print message
    failed = 1
}

!NF || /^(#|uncommented) / { next }

{
    name = $2
    sub(/[.:].*/, "", name)
}

NR == FNR {
    # A struct that has grown keeps a size line for each release, after that release's members.
    if ($1 == "size" && name in last_size && can_grow[name]) {
        delete pinned[last_size_line[name]]
    } else if ($1 == "size" && name in last_size) {
        fault(name " has no struct_size, so it can never grow")
    }
    if ($1 == "size") {
        last_size[name] = $3 + 0
        last_size_line[name] = $0
    }
    if ($1 == "member" && name in last_size && $4 + 0 < last_size[name]) {
        fault($2 " lies in padding that older programs leave unset; align it to 8 bytes")
    }
    if ($1 == "member" && $2 == name ".struct_size:") {
        can_grow[name] = 1
    }
    pinned[$0] = FNR
    next
}

$0 in pinned {
    delete pinned[$0]
    next
}

{ fault("not pinned; if it is new, add it to tests/abi/pinned.txt: " $0) }

END {
    for (line in pinned) {
        fault("changed or removed, which breaks programs (line " pinned[line] "): " line)
    }
    exit failed
}
