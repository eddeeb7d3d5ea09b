libvoxspan_la_SOURCES += \
	lib/device/array.c \
	lib/device/array.h \
	lib/device/budget.c \
	lib/device/cluster.c \
	lib/device/cluster.h \
	lib/device/cluster_backend.c \
	lib/device/cluster_join.c \
	lib/device/collective.c \
	lib/device/collective.h \
	lib/device/copy.c \
	lib/device/device_mesh.c \
	lib/device/device_mesh.h \
	lib/device/ghosts.c \
	lib/device/ghosts.h \
	lib/device/launch.c \
	lib/device/launch.h \
	lib/device/messages.c \
	lib/device/order.c \
	lib/device/order.h \
	lib/device/pool.c \
	lib/device/pool.h \
	lib/device/public_array.c \
	lib/device/shares.c \
	lib/device/shares.h \
	lib/device/sort.c \
	lib/device/user_memory.c \
	lib/device/user_memory.h
