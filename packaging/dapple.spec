# The release of DAPL whose ABI these libraries have.
%global dapl_version 2.1.10

Name:           dapple
Version:        0.1.0
Release:        1%{?dist}
Summary:        uDAPL 2.0 for InfiniBand, RoCE, iWARP, shared memory and TCP
License:        BSD-2-Clause
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  doxygen
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  python3
BuildRequires:  rdma-core-devel >= 32
Provides:       dapl = %{dapl_version}
Provides:       dapl%{?_isa} = %{dapl_version}
Obsoletes:      dapl < 2.2

%global make_variables PREFIX=%{_prefix} LIBDIR=%{_libdir} SYSCONFDIR=%{_sysconfdir} VERBS=yes MANUAL=yes V=1

%description
The DAT registry and its providers. They take the place of DAPL %{dapl_version}
under programs that are already built.

%package devel
Summary:        Headers and manual pages for programs that use uDAPL
Requires:       %{name}%{?_isa} = %{version}-%{release}
Provides:       dapl-devel = %{dapl_version}
Provides:       dapl-devel%{?_isa} = %{dapl_version}
Obsoletes:      dapl-devel < 2.2

%description devel
The headers of DAT 2.0 and DAT 1.2, a manual page for each call, examples, and
the files for pkg-config and CMake.

%package utils
Summary:        Tools that inspect and measure uDAPL adapters
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description utils
datinfo shows the adapters and says why one does not open. datperf measures
their latency and bandwidth.

%prep
%setup -q

%build
%set_build_flags
%make_build all man %{make_variables}

%install
%set_build_flags
%make_install %{make_variables}
# rpm looks for sonames and debugging data only in executable files.
chmod 755 %{buildroot}%{_libdir}/*.so.2
install -m 644 -t %{buildroot}%{_docdir}/%{name} README.md CHANGELOG.md
install -D -m 644 -t %{buildroot}%{_docdir}/%{name}/docs docs/*.md docs/*.svg
install -D -m 644 /dev/null %{buildroot}%{_sysconfdir}/dat.conf
install -D -m 644 /dev/null %{buildroot}%{_sysconfdir}/rdma/dat.conf

%files
%license LICENSE
%doc %{_docdir}/%{name}
# These are claimed but not shipped. If no package claimed the site's file, rpm would remove or rename it with dapl.
%ghost %config(noreplace) %{_sysconfdir}/dat.conf
%ghost %config(noreplace) %{_sysconfdir}/rdma/dat.conf
%{_libdir}/lib*.so.2
# Some dat.conf files name a provider without its version.
%{_libdir}/libdaplo*.so
%{_mandir}/man5/*

%files devel
%doc examples/*.[ch] examples/trace
%{_includedir}/dat
%{_includedir}/dat2
%{_libdir}/libdat.so
%{_libdir}/libdat2.so
%{_libdir}/cmake/dat2
%{_libdir}/pkgconfig/*.pc
%{_mandir}/man3/*
%{_mandir}/man7/*

%files utils
%{_bindir}/*
%{_mandir}/man1/*
