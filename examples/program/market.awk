# Shops on a ring, each of which loses customers to its two neighbors when they are cheaper.
# Reads one price a line, and writes one profit a line into the file named by `out`.
{ price[NR - 1] = $1 }

END {
    for (shop = 0; shop < NR; shop++) {
        rivals = price[(shop + 1) % NR] + price[(shop + NR - 1) % NR]
        printf "%.17g\n", (price[shop] - cost) * (4 - 2 * price[shop] + rivals / 2) > out
    }
}
